/* Reads a bug report in one pass. Requests go to a temporary file as they come, and are put in
 * order at the end: by the members of sequence/, each of which holds a request's name, and else by
 * their own names. */
#include <kprof/bug_report.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/index.h"
#include "base/json.h"
#include "base/limits.h"
#include "input/unpack.h"

enum { BLOCK = 64 * 1024, MAX_NOTE_BYTES = 64 * 1024 };

typedef struct stored_request {
    char *name;
    off_t offset; /* in the spool */
    size_t size;
    int64_t turn;    /* its number in sequence/; -1 if it has none */
    size_t position; /* in the tarball, among those with a turn */
} stored_request;

struct kprof_bug_report {
    kp_error error;
    kp_buffer instance; /* server_instance.json */
    kp_buffer text;     /* the last one that was returned */
    FILE *spool;
    stored_request *requests;
    size_t count, capacity;
};

/* A member of sequence/, which holds the name of a request or response. */
typedef struct turn {
    int64_t number;
    uint64_t name_hash;
    uint32_t request; /* the latest of that name when this was read, or KP_ABSENT */
} turn;

typedef struct reader {
    kprof_bug_report *report;
    const char *tarball, *definition, *llvm_definition;
    kp_stream *member;
    kp_error *error;
    size_t definition_name_size; /* 0 until one is found; the shortest name wins */
    kp_index by_name;
    turn *turns;
    size_t turn_count, turn_capacity;
} reader;

static bool fail_file(kp_error *error, const char *action, const char *path) {
    return kp_fail(error, KPROF_ERROR_IO, "cannot %s %s: %s", action, path, strerror(errno));
}

/* Copies the current member to `file` or, if that is NULL, to `text`. */
static bool copy_member(const reader *self, FILE *file, kp_buffer *text, size_t most) {
    char block[BLOCK];
    size_t copied = 0;
    for (size_t size; (size = kp_stream_read(self->member, block, sizeof block)) > 0;) {
        if ((copied += size) > most) {
            return kp_fail(self->error, KPROF_ERROR_LIMIT, "%s: a member has more than %zu bytes",
                           self->tarball, most);
        }
        if (!file) {
            kp_buffer_add(text, (kp_text){block, size});
        } else if (fwrite(block, 1, size, file) != size) {
            return fail_file(self->error, "unpack", self->tarball);
        }
    }
    return file || !text->failed || kp_fail_memory(self->error);
}

static bool take_definition(const reader *self, const char *path) {
    FILE *file = fopen(path, "wb");
    if (!file) {
        return fail_file(self->error, "write", path);
    }
    bool copied = copy_member(self, file, NULL, INT32_MAX);
    return (fclose(file) == 0 || fail_file(self->error, "write", path)) && copied;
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
    kprof_bug_report *report = self->report;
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
    report->requests[report->count++] = (stored_request){copy, offset, size, -1, 0};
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
    kprof_bug_report *report = self->report;
    kp_text name = kp_text_of(path);
    kp_text file = kp_file_name(name);
    kp_text folder = {path, name.size - file.size};
    int64_t number = 0;
    if (kp_text_starts(file, KP_TEXT("."))) {
        return true;
    }
    if (is_at(name, KP_TEXT("llvm_definition/definition.kore"))) {
        return take_definition(self, self->llvm_definition);
    }
    if (is_at(name, KP_TEXT("definition.kore")) &&
        (self->definition_name_size == 0 || name.size < self->definition_name_size)) {
        self->definition_name_size = name.size;
        return take_definition(self, self->definition);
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

static bool visit(void *user, const char *name, bool in_archive, kp_stream *content) {
    reader *self = user;
    self->member = content;
    if (!in_archive) {
        return kp_fail(self->error, KPROF_ERROR_INPUT, "%s: not an archive", self->tarball);
    }
    bool is_link = kp_stream_head(content).size == 0;
    return is_link || take_member(self, name + strlen(":"));
}

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

/* By folder, then so that 999 comes before 1000. */
static int compare_names(const char *a, const char *b) {
    size_t a_folder = strlen(a) - kp_file_name(kp_text_of(a)).size;
    size_t b_folder = strlen(b) - kp_file_name(kp_text_of(b)).size;
    int order = memcmp(a, b, a_folder < b_folder ? a_folder : b_folder);
    order = order != 0 ? order : compare_numbers(a_folder, b_folder);
    order = order != 0 ? order : compare_numbers(strlen(a), strlen(b));
    return order != 0 ? order : strcmp(a, b);
}

/* Parallel workers repeat the numbers of sequence/, and older reports have none. */
static int compare_requests(const void *left, const void *right) {
    const stored_request *a = left;
    const stored_request *b = right;
    int order = compare_numbers((uint64_t)a->turn, (uint64_t)b->turn); /* -1 goes last */
    order = order != 0 ? order : compare_numbers(a->position, b->position);
    order = order != 0 ? order : compare_names(a->name, b->name);
    return order != 0 ? order : compare_numbers((uint64_t)a->offset, (uint64_t)b->offset);
}

static void put_in_order(const reader *self) {
    kprof_bug_report *report = self->report;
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

static bool take_members(reader *self) {
    kp_unpacker unpacker = {.visit = visit, .self = self};
    kp_unpack(&unpacker, self->tarball, "");
    if (unpacker.fault.status != KPROF_OK) {
        kp_fail(self->error, unpacker.fault.status, "%s: %s", self->tarball,
                unpacker.fault.message);
    }
    return self->error->status == KPROF_OK &&
           (self->definition_name_size > 0 || lacks(self, "definition.kore")) &&
           (self->report->count > 0 || lacks(self, "*_request.json"));
}

kprof_bug_report *kprof_bug_report_open(const char *tarball, const char *definition,
                                        const char *llvm_definition) {
    kprof_bug_report *report = calloc(1, sizeof *report);
    if (!report) {
        return NULL;
    }
    reader self = {report, tarball, definition, llvm_definition, .error = &report->error};
    report->spool = tmpfile();
    if (!tarball || !definition || !llvm_definition) {
        kp_fail(self.error, KPROF_ERROR_USAGE, "%s needs three paths", __func__);
    } else if (!report->spool) {
        fail_file(self.error, "make a temporary file for", tarball);
    } else if (take_members(&self)) {
        put_in_order(&self);
    }
    kp_index_free(&self.by_name);
    free(self.turns);
    return report;
}

void kprof_bug_report_free(kprof_bug_report *report) {
    if (!report) {
        return;
    }
    for (size_t i = 0; i < report->count; i++) {
        free(report->requests[i].name);
    }
    free(report->requests);
    kp_buffer_free(&report->instance);
    kp_buffer_free(&report->text);
    if (report->spool) {
        fclose(report->spool);
    }
    free(report);
}

const char *kprof_bug_report_error(const kprof_bug_report *report) {
    return !report ? "out of memory" : report->error.status ? report->error.message : NULL;
}

static kp_text instance_member(const kprof_bug_report *report, const char *name) {
    return report ? kp_json_member(kp_buffer_text(&report->instance), kp_text_of(name))
                  : KP_NO_TEXT;
}

static const char *unescaped(kprof_bug_report *report, kp_text value) {
    if (value.size == 0) {
        return "";
    }
    kp_buffer_truncate(&report->text, 0);
    kp_json_unescape(&report->text, kp_json_string_body(value));
    if (report->text.failed) {
        kp_fail_memory(&report->error);
    }
    return kp_buffer_text(&report->text).at;
}

const char *kprof_bug_report_program(kprof_bug_report *report) {
    return unescaped(report, instance_member(report, "exe"));
}

const char *kprof_bug_report_module(kprof_bug_report *report) {
    return unescaped(report, instance_member(report, "module"));
}

const char *kprof_bug_report_argument(kprof_bug_report *report, size_t number) {
    kp_text rest = instance_member(report, "extra_args");
    for (kp_text value; kp_json_next_element(&rest, &value); number--) {
        if (number == 0) {
            return unescaped(report, value);
        }
    }
    return NULL;
}

const char *kprof_bug_report_request(kprof_bug_report *report, size_t number, const char **name) {
    if (number >= kprof_bug_report_count(report)) {
        return NULL;
    }
    const stored_request *request = &report->requests[number];
    kp_buffer *text = &report->text;
    kp_buffer_truncate(text, 0);
    if (!kp_buffer_reserve(text, request->size)) {
        kp_fail_memory(&report->error);
        return NULL;
    }
    if (fseeko(report->spool, request->offset, SEEK_SET) != 0 ||
        fread(text->at, 1, request->size, report->spool) != request->size) {
        fail_file(&report->error, "read back", request->name);
        return NULL;
    }
    text->at[request->size] = '\0';
    if (name) {
        *name = request->name;
    }
    return text->at;
}

size_t kprof_bug_report_count(const kprof_bug_report *report) {
    return report ? report->count : 0;
}
