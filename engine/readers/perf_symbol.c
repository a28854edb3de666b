#include "readers/perf_symbol.h"

#include <ctype.h>

#include "readers/perf_line.h"

enum { MAX_TUPLE = 64 };

static bool starts_with_any(kp_text text, const char *const *prefixes) {
    while (*prefixes && !kp_text_starts(text, kp_text_of(*prefixes))) {
        prefixes++;
    }
    return *prefixes != NULL;
}

/* "z2218U" is a character by its code; "Z3T" and "Z3H" are boxed and unboxed tuples. */
static size_t decode_number(kp_buffer *out, kp_text code) {
    bool character = code.at[0] == 'z';
    uint32_t number = 0;
    size_t end = 1;
    for (; end < code.size && end < 8 && isxdigit((unsigned char)code.at[end]); end++) {
        int digit = tolower((unsigned char)code.at[end]);
        number = number * (character ? 16 : 10) +
                 (uint32_t)(isdigit(digit) ? digit - '0' : digit - 'a' + 10);
    }
    int mark = end < code.size ? code.at[end] : 0;
    if (character && mark == 'U' && number >= ' ' && number <= 0x10FFFF) {
        kp_buffer_add_character(out, number);
    } else if (!character && (mark == 'T' || mark == 'H') && number <= MAX_TUPLE) {
        kp_buffer_add(out, kp_text_of(mark == 'H' ? "(#" : "("));
        for (uint32_t i = 1; i < number; i++) {
            kp_buffer_add_byte(out, ',');
        }
        kp_buffer_add(out, kp_text_of(mark == 'H' ? "#)" : ")"));
    } else {
        return 0;
    }
    return end + 1;
}

/* Decodes the escape that starts `code` and returns its length; 0 if there is none. */
static size_t decode_escape(kp_buffer *out, kp_text code) {
    static const char *const letters[] = {"zabcdeghilmnpqrstuv", "ZLRMNC"};
    static const char *const meanings[] = {"z&|^$=>#.<-!+'\\/*_%", "Z()[]:"};
    if (code.size < 2 || (code.at[0] != 'z' && code.at[0] != 'Z')) {
        return 0;
    }
    if (isdigit((unsigned char)code.at[1])) {
        return decode_number(out, code);
    }
    size_t set = code.at[0] == 'Z';
    const char *letter = memchr(letters[set], code.at[1], strlen(letters[set]));
    if (letter) {
        kp_buffer_add_byte(out, meanings[set][letter - letters[set]]);
    }
    return letter ? 2 : 0;
}

static void z_decode(kp_buffer *out, kp_text code) {
    while (code.size > 0) {
        size_t used = decode_escape(out, code);
        if (used == 0) {
            kp_buffer_add_byte(out, code.at[used++]);
        }
        code = kp_text_from(code, used);
    }
}

/* GHC names local code by a letter and a number in base 62, as s1aB or c3kQ. */
static bool is_unique(kp_text part) {
    bool has_digit_or_capital = false;
    for (size_t i = 1; i < part.size; i++) {
        has_digit_or_capital |= !islower((unsigned char)part.at[i]) && part.at[i] != '_';
    }
    return has_digit_or_capital && islower((unsigned char)part.at[0]);
}

static bool is_module(kp_text part) {
    return part.size > 0 && isupper((unsigned char)part.at[0]);
}

/* C has such names too, as SSL_get_info, but not in a library that GHC did not build. */
static bool may_be_haskell(kp_text object) {
    kp_text file = kp_file_name(object);
    bool is_library = kp_text_ends(file, KP_TEXT(".so")) || kp_text_find(file, KP_TEXT(".so.")) ||
                      kp_text_ends(file, KP_TEXT(".ko")) ||
                      kp_text_starts(file, KP_TEXT("[kernel")) ||
                      kp_text_starts(file, KP_TEXT("vmlinux"));
    return !is_library || kp_text_starts(file, KP_TEXT("libHS"));
}

/* Every package but the main one has its name in front. Without one, a module of capitals alone,
 * such as SSL or EVP, is far more likely a C library's prefix. */
static bool is_c_prefix(kp_text module) {
    for (size_t i = 0; i < module.size; i++) {
        if (islower((unsigned char)module.at[i])) {
            return false;
        }
    }
    return module.size > 2;
}

/* GHC's symbols are [package_]Module_name_suffix, where no part has an underscore of its own. */
static bool split_haskell(kp_text symbol, kp_text *module, kp_text *name) {
    static const char *const suffixes[] = {"_con_info", "_con_entry", "_static_info", "_info",
                                           "_entry",    "_closure",   "_slow",        "_ret"};
    size_t i = 0;
    while (i < KP_COUNT(suffixes) && !kp_text_ends(symbol, kp_text_of(suffixes[i]))) {
        i++;
    }
    if (i == KP_COUNT(suffixes) || kp_text_starts(symbol, KP_TEXT("stg_"))) {
        return false;
    }
    symbol.size -= strlen(suffixes[i]);
    *module = kp_take_field(&symbol, '_');
    *name = symbol;
    kp_text second = kp_take_field(&symbol, '_');
    if (is_module(second) && symbol.size > 0) {
        *module = second;
        *name = symbol;
    } else if (is_c_prefix(*module) || (symbol.size > 0 && !is_unique(symbol))) {
        return false;
    }
    return is_module(*module) && name->size > 0;
}

kp_text kp_object_name(kp_text object) {
    object = kp_file_name(object);
    if (kp_text_starts(object, KP_TEXT("[")) && kp_text_ends(object, KP_TEXT("]"))) {
        return (kp_text){object.at + 1, object.size - 2};
    }
    for (size_t i = 0; kp_text_starts(object, KP_TEXT("libHS")) && i + 1 < object.size; i++) {
        kp_text after = kp_text_from(object, i + 1);
        if (object.at[i] == '-' && (isdigit((unsigned char)object.at[i + 1]) ||
                                    (kp_text_starts(after, KP_TEXT("ghc")) && after.size > 3 &&
                                     isdigit((unsigned char)after.at[3])))) {
            object.size = i;
        }
    }
    return object;
}

size_t kp_native_name(kp_buffer *out, kp_text symbol, kp_text object) {
    kp_text module = KP_NO_TEXT;
    kp_text name = KP_NO_TEXT;
    if (kp_text_equal(symbol, KP_UNKNOWN_SYMBOL) && object.size > 0) {
        kp_buffer_add_byte(out, '[');
        kp_buffer_add(out, kp_object_name(object));
        kp_buffer_add_byte(out, ']');
        return 0;
    }
    if (!may_be_haskell(object) || !split_haskell(symbol, &module, &name)) {
        kp_buffer_add(out, symbol);
        return 0;
    }
    size_t start = out->size;
    z_decode(out, module);
    size_t module_size = out->size - start;
    kp_buffer_add_byte(out, '.');
    z_decode(out, name);
    return module_size;
}

size_t kp_nameless_code(kp_buffer *out, kp_text neighbour, kp_text location) {
    kp_text module = KP_NO_TEXT;
    kp_text name = KP_NO_TEXT;
    size_t start = out->size;
    if (kp_text_find(location, KP_TEXT("hs:")) && split_haskell(neighbour, &module, &name)) {
        z_decode(out, kp_text_equal(module, KP_TEXT("ZCMain")) ? KP_TEXT("Main") : module);
    }
    size_t module_size = out->size - start;
    kp_buffer_add(out, module_size > 0 ? KP_TEXT(".[") : KP_TEXT("["));
    kp_buffer_add(out, kp_file_name(location));
    kp_buffer_add_byte(out, ']');
    return module_size;
}

/* A static program has no libHSrts, so the runtime is also known by its functions' names. */
const char *kp_native_group(kp_text symbol, kp_text object, bool has_module) {
    /* clang-format off */
    static const char *const collector[] = {
        "evacuate", "scavenge", "GarbageCollect", "gcWorkerThread", "copy_tag", "copyPart",
        "alloc_for_copy", "alloc_todo_block", "todo_block_full", "push_scanned_block",
        "grab_local_todo_block", "steal_todo_block", "any_work", "eval_thunk_selector",
        "unchain_thunk_selectors", "mark_root", "mark_closure", "markCAFs", "traverseWeakPtrList",
        "tidyWeakList", "waitForGcThreads", "resizeGenerations", "nonmoving", "update_fwd",
        "update_bkwd", "thread_stack", "thread_static", NULL};
    static const char *const runtime[] = {
        "stg_", "__stg_", "StgRun", "StgReturn", "rts_", "hs_", "schedule", "allocatePinned",
        "allocateMightFail", "allocGroup", "allocBlock", "allocLargeChunk", "freeGroup",
        "threadPaused", "threadStack", "updateThunk", "dirty_", "messageBlackHole", "newCAF",
        "suspendThread", "resumeThread", "yieldCapability", "releaseCapability",
        "handle_tick", NULL};
    static const char *const kernel[] = {"kernel.", "vmlinux", "guest.kernel", NULL};
    /* clang-format on */
    kp_text file = kp_object_name(object);
    if (starts_with_any(file, kernel) || kp_text_find(object, KP_TEXT("/lib/modules/"))) {
        return "kernel";
    }
    if (kp_text_equal(file, KP_TEXT("z3")) || kp_text_starts(file, KP_TEXT("libz3"))) {
        return "solver";
    }
    bool in_runtime = kp_text_starts(file, KP_TEXT("libHSrts"));
    bool local_code = kp_text_ends(symbol, KP_TEXT("_info"));
    if (has_module) {
        return "haskell";
    }
    if (!in_runtime && kp_text_starts(file, KP_TEXT("libHS"))) {
        return local_code || kp_text_equal(symbol, KP_UNKNOWN_SYMBOL) ? "haskell" : "native";
    }
    bool may_be_runtime = in_runtime || !kp_text_find(file, KP_TEXT(".so"));
    if (may_be_runtime && starts_with_any(symbol, collector)) {
        return "gc";
    }
    if (in_runtime || (may_be_runtime && starts_with_any(symbol, runtime))) {
        return "runtime";
    }
    return local_code && may_be_runtime &&
                   is_unique(kp_text_first(symbol, symbol.size - strlen("_info")))
               ? "haskell"
               : "native";
}
