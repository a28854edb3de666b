#include "cli/export.h"

#include <stdlib.h>
#include <unistd.h>

#include <kprof/export.h>
#include <kprof/haskell.h>

#include "base/text.h"
#include "cli/arguments.h"
#include "cli/criteria.h"
#include "cli/messages.h"
#include "cli/output.h"
#include "cli/progress.h"

static const char help[] =
    "Usage: kprof export [--to FORMAT] [OPTION]... LOG...\n"
    "\n"
    "Writes a profile for another viewer.\n"
    "\n"
    "      --to speedscope|trace|folded|pprof\n"
    "  -o, --output FILE          write there; .speedscope.json, .trace.json, .folded and .pb.gz\n"
    "                             pick the format\n"
    "      --matching TEXT        keep only frames with TEXT in their name; repeatable\n"
    "      --not-matching TEXT    drop such frames, and keep their children; repeatable\n"
    "      --not-matching-children TEXT\n"
    "                             keep such frames, and drop all below them; repeatable\n"
    "      --collapse-recursion   drop a frame that is on the stack already\n"
    "      --max-size BYTES       fold the shortest spans into their parents to fit (16M)\n"
    "      --attempts             weigh by rule attempts, as without timestamps\n"
    "      --of requests|frames|samples|activity\n"
    "                             what to export; the first of these that the input has\n"
    "      --start MARKER         only an eventlog's samples from the marker that starts so\n"
    "      --end MARKER           only until that marker\n"
    "      --context PATTERN      only lines that match, as in --log-context; repeatable\n"
    "      --request ID           only this request; * and ? work; repeatable\n"
    "      --from TIME            only from then on: 2m30s into the log, or a timestamp\n"
    "      --until TIME           only until then\n"
    "      --definition FILE|DIR  a definition.kore or kompiled folder, for labels\n"
    "      --raw-times            no frames for the cost of logging\n"
    "      --strict               fail on the first line that is not a log record\n"
    "  -h, --help\n";

static const char *const FORMATS[] = {[KPROF_EXPORT_SPEEDSCOPE] = "speedscope",
                                      [KPROF_EXPORT_TRACE] = "trace",
                                      [KPROF_EXPORT_FOLDED] = "folded",
                                      [KPROF_EXPORT_PPROF] = "pprof"};
static const char *const SUBJECTS[] = {[KPROF_EXPORT_REQUESTS] = "requests",
                                       [KPROF_EXPORT_FRAMES] = "frames",
                                       [KPROF_EXPORT_SAMPLES] = "samples",
                                       [KPROF_EXPORT_ACTIVITY] = "activity"};
static const char *const FILTERS[] = {[KPROF_EXPORT_MATCHING] = "--matching",
                                      [KPROF_EXPORT_NOT_MATCHING] = "--not-matching",
                                      [KPROF_EXPORT_NOT_MATCHING_CHILDREN] =
                                          "--not-matching-children"};

typedef struct filter {
    kprof_export_filter_kind kind;
    const char *text;
} filter;

typedef struct request {
    char **logs;
    size_t log_count;
    filter *filters;
    size_t filter_count;
    const char *output, *format_name, *subject_name, *definition, *start, *end, *until;
    kp_criteria criteria;
    int format, subject;
    int64_t max_size;
    bool collapse, attempts, raw_times, strict, help;
} request;

static bool take_switch(kp_arguments *words, const char *name, bool *set) {
    return kp_take_flag(words, name) && (*set = true);
}

static bool take_option(kp_arguments *words, request *wanted) {
    filter *next = &wanted->filters[wanted->filter_count];
    for (next->kind = 0; next->kind < KP_COUNT(FILTERS); next->kind++) {
        if (kp_take_value(words, FILTERS[next->kind], &next->text)) {
            wanted->filter_count++;
            return true;
        }
    }
    return kp_take_value(words, "--to", &wanted->format_name) ||
           kp_take_criterion(words, &wanted->criteria) || /* second, as --to is the format here */
           kp_take_value(words, "--until", &wanted->until) ||
           kp_take_value(words, "--start", &wanted->start) ||
           kp_take_value(words, "--end", &wanted->end) ||
           kp_take_value(words, "--of", &wanted->subject_name) ||
           kp_take_value(words, "-o", &wanted->output) ||
           kp_take_value(words, "--output", &wanted->output) ||
           kp_take_value(words, "--definition", &wanted->definition) ||
           kp_take_amount(words, "--max-size", &wanted->max_size) ||
           take_switch(words, "--collapse-recursion", &wanted->collapse) ||
           take_switch(words, "--attempts", &wanted->attempts) ||
           take_switch(words, "--raw-times", &wanted->raw_times) ||
           take_switch(words, "--strict", &wanted->strict) ||
           take_switch(words, "--help", &wanted->help) || take_switch(words, "-h", &wanted->help);
}

/* The position of `name` among `names`, or -1. */
static int position_of(const char *name, const char *const *names, int count) {
    while (count-- > 0 && !(names[count] && strcmp(names[count], name) == 0)) {
    }
    return count;
}

static int format_of_path(const char *path) {
    static const struct {
        const char *ending;
        kprof_export_format format;
    } endings[] = {{"speedscope.json", KPROF_EXPORT_SPEEDSCOPE},
                   {"trace.json", KPROF_EXPORT_TRACE},
                   {".trace", KPROF_EXPORT_TRACE},
                   {".folded", KPROF_EXPORT_FOLDED},
                   {".pb.gz", KPROF_EXPORT_PPROF},
                   {".pprof", KPROF_EXPORT_PPROF}};
    for (size_t i = 0; i < KP_COUNT(endings); i++) {
        if (kp_text_ends(kp_text_of(path), kp_text_of(endings[i].ending))) {
            return (int)endings[i].format;
        }
    }
    return -1;
}

static bool parse(char **argv, request *wanted) {
    kp_arguments words = {argv + 1, "kprof export", false};
    while (*words.next) {
        if (!take_option(&words, wanted)) {
            wanted->logs[wanted->log_count++] = kp_take_operand(&words);
        }
    }
    if (wanted->help) {
        return !words.wrong;
    }
    wanted->format = wanted->format_name
                         ? position_of(wanted->format_name, FORMATS, KP_COUNT(FORMATS))
                         : format_of_path(wanted->output);
    if (wanted->subject_name) {
        wanted->subject = position_of(wanted->subject_name, SUBJECTS, KP_COUNT(SUBJECTS));
    }
    if (wanted->format < 0) {
        kp_wrong_usage(&words, "--to must be speedscope, trace, folded or pprof");
    } else if (wanted->subject < 0) {
        kp_wrong_usage(&words, "--of must be requests, frames, samples or activity");
    } else if (wanted->log_count == 0) {
        kp_wrong_usage(&words, "no log given");
    } else if (wanted->format == KPROF_EXPORT_PPROF && !wanted->output && isatty(STDOUT_FILENO)) {
        kp_wrong_usage(&words, "pprof's format is binary, so give -o FILE");
    }
    return !words.wrong;
}

static kprof_status set_up(kprof *engine, const request *wanted) {
    kprof_status status = kprof_export_begin(engine, (kprof_export_format)wanted->format);
    status = status ? status : kprof_set(engine, KPROF_RAW_TIMES, wanted->raw_times);
    status = status ? status : kprof_set(engine, KPROF_STRICT, wanted->strict);
    const int64_t settings[] = {[KPROF_EXPORT_MAX_BYTES] = wanted->max_size,
                                [KPROF_EXPORT_COLLAPSE_RECURSION] = wanted->collapse,
                                [KPROF_EXPORT_ATTEMPTS] = wanted->attempts,
                                [KPROF_EXPORT_SUBJECT] = wanted->subject};
    for (kprof_export_setting i = 0; i < KP_COUNT(settings) && status == KPROF_OK; i++) {
        status = settings[i] < 0 ? KPROF_OK : kprof_export_set(engine, i, settings[i]);
    }
    for (size_t i = 0; i < wanted->filter_count && status == KPROF_OK; i++) {
        status = kprof_export_filter(engine, wanted->filters[i].kind, wanted->filters[i].text);
    }
    return status;
}

static kprof_status read_logs(kprof *engine, const request *wanted) {
    kprof_status status = kp_apply_criteria(engine, &wanted->criteria);
    if (status == KPROF_OK && wanted->until) {
        status = kprof_narrow(engine, KPROF_TO, wanted->until);
    }
    if (status == KPROF_OK && (wanted->start || wanted->end)) {
        status = kprof_set_sample_markers(engine, wanted->start, wanted->end);
    }
    if (status == KPROF_OK && wanted->definition) {
        status = kprof_load_definition(engine, wanted->definition);
    }
    status = status ? status : kp_read_with_progress(engine, wanted->log_count, wanted->logs);
    return status ? status : kprof_finish(engine);
}

static int export(kprof *engine, const request *wanted) {
    const void *bytes = NULL;
    size_t size = 0;
    if (!kp_output_check(wanted->output, wanted->log_count, wanted->logs)) {
        return KP_EXIT_FAILURE;
    }
    kprof_status status = set_up(engine, wanted);
    status = status ? status : read_logs(engine, wanted);
    status = status ? status : kprof_export_render(engine, &bytes, &size);
    if (status != KPROF_OK) {
        return kp_exit_status(engine, status);
    }
    if (!kp_output_whole(wanted->output, bytes, size)) {
        return KP_EXIT_FAILURE;
    }
    kp_say("%s", kprof_export_note(engine));
    return kp_interrupted() ? KP_EXIT_FAILURE : KP_EXIT_OK;
}

static int run(const request *wanted) {
    if (wanted->help) {
        return kp_output_whole(NULL, help, sizeof help - 1) ? KP_EXIT_OK : KP_EXIT_FAILURE;
    }
    kprof *engine = kprof_new();
    int status = engine ? export(engine, wanted) : kp_exit_status(NULL, KPROF_ERROR_MEMORY);
    kprof_free(engine);
    return status;
}

int kp_command_export(int argc, char **argv) {
    request wanted = {.logs = calloc((size_t)argc, sizeof(char *)),
                      .filters = calloc((size_t)argc, sizeof(filter)),
                      .max_size = -1};
    int status = !wanted.logs || !wanted.filters ? kp_exit_status(NULL, KPROF_ERROR_MEMORY)
                 : parse(argv, &wanted)          ? run(&wanted)
                                                 : KP_EXIT_USAGE;
    free(wanted.logs);
    free(wanted.filters);
    return status;
}
