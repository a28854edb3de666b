/* `kprof export` */
#include <kprof/export.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/output.h"

/* A kprof_export_format, or -1. */
static int format_of(const kp_given *chosen, const char *path) {
    static const struct {
        const char *ending;
        kprof_export_format format;
    } endings[] = {{"speedscope.json", KPROF_EXPORT_SPEEDSCOPE},
                   {"trace.json", KPROF_EXPORT_TRACE},
                   {".trace", KPROF_EXPORT_TRACE},
                   {".folded", KPROF_EXPORT_FOLDED},
                   {".pb.gz", KPROF_EXPORT_PPROF},
                   {".pprof", KPROF_EXPORT_PPROF}};
    for (size_t i = 0; !chosen && path && i < KP_LENGTH(endings); i++) {
        if (kp_ends(path, endings[i].ending)) {
            return (int)endings[i].format;
        }
    }
    return chosen ? (int)chosen->number - 1 : -1;
}

static int export(kprof *engine, const kp_strings *logs, const char *output) {
    const void *bytes = NULL;
    size_t size = 0;
    kprof_status status = kp_read_logs(engine, logs->count, logs->at);
    status = status ? status : kprof_export_render(engine, &bytes, &size);
    if (status != KPROF_OK) {
        return kp_exit_status(engine, status);
    }
    if (kp_output_whole(output, bytes, size) != KP_EXIT_OK) {
        return KP_EXIT_FAILURE;
    }
    kp_say("%s", kprof_export_note(engine));
    return kp_interrupted() ? KP_EXIT_FAILURE : KP_EXIT_OK;
}

int kp_command_export(kprof *engine, kp_command_line *line) {
    const char *output = kp_option_value(line, KP_OPTION_OUTPUT);
    int format = format_of(kp_option_given(line, KP_OPTION_EXPORT_FORMAT), output);
    kp_strings_add_all(&line->operands, line->rest.count, line->rest.at);
    if (format < 0) {
        return kp_wrong_usage(line, "--to must be speedscope, trace, folded or pprof");
    }
    if (line->operands.count == 0) {
        return kp_wrong_usage(line, "no log given");
    }
    if (format == KPROF_EXPORT_PPROF && !output && isatty(STDOUT_FILENO)) {
        return kp_wrong_usage(line, "pprof's format is binary, so give -o FILE");
    }
    int status = kp_exit_status(engine, kprof_export_begin(engine, (kprof_export_format)format));
    status = status ? status : kp_set_up(engine, line, NULL);
    return status ? status : export(engine, &line->operands, output);
}
