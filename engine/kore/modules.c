#include "kore/modules.h"

#include <stdlib.h>

#include "base/buffer.h"

bool kp_modules_mark(kp_modules *modules, kp_text file, uint32_t line, kp_text module) {
    if (file.size == 0 || line == 0 || module.size == 0) {
        return true;
    }
    kp_module_mark mark = {.file = kp_names_intern(&modules->names, file), .line = line};
    mark.module = kp_names_intern(&modules->names, module);
    if (mark.file == KP_ABSENT || mark.module == KP_ABSENT ||
        !KP_GROW(&modules->marks, &modules->capacity, modules->count + 1)) {
        return false;
    }
    modules->marks[modules->count++] = mark;
    modules->sorted = false;
    return true;
}

static int by_place(const void *left, const void *right) {
    const kp_module_mark *a = left;
    const kp_module_mark *b = right;
    return a->file != b->file   ? (a->file > b->file) - (a->file < b->file)
           : a->line != b->line ? (a->line > b->line) - (a->line < b->line)
                                : (a->module > b->module) - (a->module < b->module);
}

kp_text kp_modules_find(kp_modules *modules, kp_text file, uint32_t line) {
    if (!modules->sorted && modules->count > 0) {
        qsort(modules->marks, modules->count, sizeof *modules->marks, by_place);
        modules->sorted = true;
    }
    kp_module_mark wanted = {kp_names_find(&modules->names, file), line, 0};
    size_t low = 0;
    for (size_t high = modules->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        bool is_before = by_place(&modules->marks[middle], &wanted) < 0;
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
    }
    if (low == 0 || low == modules->count) {
        return KP_NO_TEXT;
    }
    const kp_module_mark *before = &modules->marks[low - 1];
    const kp_module_mark *after = &modules->marks[low];
    bool enclosed = before->file == wanted.file && after->file == wanted.file &&
                    before->module == after->module;
    return enclosed ? kp_names_text(&modules->names, before->module) : KP_NO_TEXT;
}

void kp_modules_free(kp_modules *modules) {
    kp_names_free(&modules->names);
    free(modules->marks);
}
