#include "cli/record/bug_report.h"

#include <archive.h>
#include <archive_entry.h>
#include <stdlib.h>

#include "base/index.h"
#include "base/limits.h"

enum { BLOCK = 64 * 1024, MAX_NOTE_BYTES = 1024 * 1024 };

/* A member of sequence/, which holds the name of a request or response. */
typedef struct turn {
    int64_t number;
    uint64_t name_hash;
    uint32_t request; /* the latest of that name when this was read, or KP_ABSENT */
} turn;

typedef struct reader {
    kp_bug_report *report;
    const char *tarball;
    struct archive *archive;
    kp_error *error;
    size_t definition_name_size; /* 0 until one is found; the shortest name wins */
    kp_index by_name;
    turn *turns;
    size_t turn_count, turn_capacity;
} reader;

static bool fail_archive(const reader *self) {
    const char *cause = archive_error_string(self->archive);
    return kp_fail(self->error, KPROF_ERROR_INPUT, "%s: %s", self->tarball,
                   cause ? cause : "damaged archive");
}

/* Copies the current member to `file` or, if that is NULL, to `text`. */
static bool copy_member(const reader *self, FILE *file, kp_buffer *text, size_t most) {
    char block[BLOCK];
    size_t copied = 0;
    for (la_ssize_t size; (size = archive_read_data(self->archive, block, sizeof block)) != 0;) {
        if (size < 0) {
            return fail_archive(self);
        }
        if ((copied += (size_t)size) > most) {
            return kp_fail(self->error, KPROF_ERROR_LIMIT, "%s: a member has more than %zu bytes",
                           self->tarball, most);
        }
        if (!file) {
            kp_buffer_add(text, (kp_text){block, (size_t)size});
        } else if (fwrite(block, 1, (size_t)size, file) != (size_t)size) {
            return kp_fail_file(self->error, "unpack", self->tarball);
        }
    }
    return file || !text->failed || kp_fail_memory(self->error);
}

static bool take_definition(const reader *self, const char *path) {
    FILE *file = fopen(path, "wb");
    if (!file) {
        return kp_fail_file(self->error, "write", path);
    }
    bool copied = copy_member(self, file, NULL, INT32_MAX);
    return (fclose(file) == 0 || kp_fail_file(self->error, "write", path)) && copied;
}

/* The last folder and the file name, which stay the same when a report is packed anew. */
static uint64_t hash_name(kp_text name) {
    size_t start = name.size;
    for (int slashes = 0; start > 0 && (name.at[start - 1] != '/' || ++slashes < 2);) {
        start--;
    }
    return kp_text_hash(kp_text_from(name, start));
}

static bool take_request(reader *self, kp_text name) {
    kp_bug_report *report = self->report;
    off_t offset = ftello(report->spool);
    if (!copy_member(self, report->spool, NULL, KP_MAX_LINE_BYTES)) {
        return false;
    }
    char *copy = kp_text_copy(name);
    if (!copy || !KP_GROW(&report->requests, &report->capacity, report->count + 1) ||
        !kp_index_put(&self->by_name, kp_text_hash(name), (uint32_t)report->count) ||
        !kp_index_put(&self->by_name, hash_name(name), (uint32_t)report->count)) {
        free(copy);
        return kp_fail_memory(self->error);
    }
    size_t size = (size_t)(ftello(report->spool) - offset);
    report->requests[report->count++] = (kp_stored_request){copy, offset, size, -1, 0};
    return true;
}

static bool take_turn(reader *self, int64_t number) {
    kp_buffer text = {0};
    bool taken = copy_member(self, NULL, &text, MAX_NOTE_BYTES) &&
                 (KP_GROW(&self->turns, &self->turn_capacity, self->turn_count + 1) ||
                  kp_fail_memory(self->error));
    if (taken) {
        kp_text name = kp_text_trim(kp_buffer_text(&text));
        uint32_t request = kp_index_get(&self->by_name, kp_text_hash(name));
        self->turns[self->turn_count++] = (turn){number, hash_name(name), request};
    }
    kp_buffer_free(&text);
    return taken;
}

static bool is_at(kp_text name, kp_text ending) {
    return kp_text_ends(name, ending) &&
           (name.size == ending.size || name.at[name.size - ending.size - 1] == '/');
}

static bool take_member(reader *self, const char *path) {
    kp_bug_report *report = self->report;
    kp_text name = kp_text_of(path);
    kp_text file = kp_text_of(kp_base_name(path));
    kp_text folder = {path, name.size - file.size};
    int64_t number = 0;
    if (kp_text_starts(file, KP_TEXT("."))) {
        return true;
    }
    if (is_at(name, KP_TEXT("llvm_definition/definition.kore"))) {
        report->has_llvm_definition = true;
        return take_definition(self, report->llvm_definition);
    }
    if (is_at(name, KP_TEXT("definition.kore")) &&
        (self->definition_name_size == 0 || name.size < self->definition_name_size)) {
        self->definition_name_size = name.size;
        return take_definition(self, report->definition);
    }
    if (is_at(name, KP_TEXT("server_instance.json")) && report->instance.size == 0) {
        return copy_member(self, NULL, &report->instance, MAX_NOTE_BYTES);
    }
    if (kp_text_ends(name, KP_TEXT("_request.json"))) {
        return take_request(self, name);
    }
    bool is_turn = is_at(folder, KP_TEXT("sequence/")) && kp_text_take_integer(&file, &number);
    return !is_turn || number < 0 || take_turn(self, number);
}

static bool take_members(reader *self) {
    archive_read_support_format_tar(self->archive);
    archive_read_support_format_zip(self->archive);
    archive_read_support_filter_gzip(self->archive);
    archive_read_support_filter_bzip2(self->archive);
    archive_read_support_filter_xz(self->archive);
    archive_read_support_filter_zstd(self->archive);
    if (archive_read_open_filename(self->archive, self->tarball, BLOCK) != ARCHIVE_OK) {
        return fail_archive(self);
    }
    struct archive_entry *entry = NULL;
    for (int status; (status = archive_read_next_header(self->archive, &entry)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
            return fail_archive(self);
        }
        const char *path = archive_entry_pathname(entry);
        bool is_file = archive_entry_filetype(entry) == AE_IFREG && !archive_entry_hardlink(entry);
        if (path && is_file && !take_member(self, path)) {
            return false;
        }
    }
    return true;
}

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

/* By folder, then so that 999 comes before 1000. */
static int compare_names(const char *a, const char *b) {
    size_t a_folder = (size_t)(kp_base_name(a) - a);
    size_t b_folder = (size_t)(kp_base_name(b) - b);
    int order = memcmp(a, b, a_folder < b_folder ? a_folder : b_folder);
    order = order != 0 ? order : compare_numbers(a_folder, b_folder);
    order = order != 0 ? order : compare_numbers(strlen(a), strlen(b));
    return order != 0 ? order : strcmp(a, b);
}

/* Parallel workers repeat the numbers of sequence/, and older reports have none. */
static int compare_requests(const void *left, const void *right) {
    const kp_stored_request *a = left;
    const kp_stored_request *b = right;
    int order = compare_numbers((uint64_t)a->turn, (uint64_t)b->turn); /* -1 goes last */
    order = order != 0 ? order : compare_numbers(a->position, b->position);
    order = order != 0 ? order : compare_names(a->name, b->name);
    return order != 0 ? order : compare_numbers((uint64_t)a->offset, (uint64_t)b->offset);
}

static void put_in_order(const reader *self) {
    kp_bug_report *report = self->report;
    for (size_t i = 0; i < self->turn_count; i++) {
        const turn *next = &self->turns[i];
        uint32_t request = next->request != KP_ABSENT
                               ? next->request
                               : kp_index_get(&self->by_name, next->name_hash);
        if (request != KP_ABSENT) {
            report->requests[request].turn = next->number;
            report->requests[request].position = i;
        }
    }
    qsort(report->requests, report->count, sizeof *report->requests, compare_requests);
}

static bool lacks(const reader *self, const char *what) {
    return kp_fail(self->error, KPROF_ERROR_INPUT,
                   "%s has no %s: it is not a tarball that --bug-report wrote for a proof",
                   self->tarball, what);
}

bool kp_bug_report_read(kp_bug_report *report, const char *tarball, kp_error *error) {
    report->spool = tmpfile();
    if (!report->spool) {
        return kp_fail_file(error, "make a temporary file for", tarball);
    }
    reader self = {.report = report, .tarball = tarball, .error = error};
    self.archive = archive_read_new();
    bool read = (self.archive || kp_fail_memory(error)) && take_members(&self) &&
                (self.definition_name_size > 0 || lacks(&self, "definition.kore")) &&
                (report->count > 0 || lacks(&self, "*_request.json"));
    if (read) {
        put_in_order(&self);
    }
    archive_read_free(self.archive);
    kp_index_free(&self.by_name);
    free(self.turns);
    return read;
}

bool kp_bug_report_request(const kp_bug_report *report, size_t number, kp_buffer *text,
                           kp_error *error) {
    const kp_stored_request *request = &report->requests[number];
    kp_buffer_truncate(text, 0);
    if (!kp_buffer_reserve(text, request->size)) {
        return kp_fail_memory(error);
    }
    if (fseeko(report->spool, request->offset, SEEK_SET) != 0 ||
        fread(text->at, 1, request->size, report->spool) != request->size) {
        return kp_fail_file(error, "read back", request->name);
    }
    text->size = request->size;
    text->at[text->size] = '\0';
    return true;
}

void kp_bug_report_free(kp_bug_report *report) {
    for (size_t i = 0; i < report->count; i++) {
        free(report->requests[i].name);
    }
    free(report->requests);
    kp_buffer_free(&report->instance);
    if (report->spool) {
        fclose(report->spool);
    }
}
