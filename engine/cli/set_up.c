/* From the command line to an engine that is ready to read. */
#include <kprof/export.h>
#include <kprof/filter.h>
#include <kprof/haskell.h>
#include <kprof/saved.h>

#include "cli/commands.h"
#include "cli/output.h"

static kprof_status apply(kprof *engine, const kp_given *given) {
    switch (given->option) {
    case KP_OPTION_SETTING: return kprof_set(engine, (kprof_setting)given->code, given->number);
    case KP_OPTION_CRITERION:
        return kprof_narrow(engine, (kprof_criterion)given->code, given->value);
    case KP_OPTION_SAMPLES:
        return kprof_choose_samples(engine, (kprof_sample_choice)given->code, given->value);
    case KP_OPTION_EXPORT_SETTING:
        return kprof_export_set(engine, (kprof_export_setting)given->code, given->number);
    case KP_OPTION_EXPORT_FILTER:
        return kprof_export_filter(engine, (kprof_export_filter_kind)given->code, given->value);
    default: return KPROF_OK;
    }
}

kprof_status kp_apply_settings(kprof *engine, const kp_command_line *line) {
    const char *start = kp_option_value(line, KP_OPTION_START);
    const char *end = kp_option_value(line, KP_OPTION_END);
    unsigned binutils = kp_option_given(line, KP_OPTION_NO_BINUTILS) ? 0 : KPROF_TOOL_BINUTILS;
    kprof_status status = kprof_use_tools(engine, KPROF_TOOL_PERF | binutils);
    status = status ? status : kprof_set_sample_markers(engine, start, end);
    for (size_t i = 0; i < line->count && status == KPROF_OK; i++) {
        status = apply(engine, &line->given[i]);
    }
    return status;
}

static kprof_status set_script_arguments(kprof *engine, const kp_command_line *line) {
    kp_strings words = {0};
    for (size_t i = 0; i < line->count; i++) {
        if (line->given[i].option == KP_OPTION_FOR_SCRIPT) {
            kp_strings_printf(&words, "--%s", line->given[i].name);
            kp_strings_add(&words, line->given[i].value);
        }
    }
    kp_strings_add_all(&words, line->rest.count, line->rest.at);
    kprof_status status =
        kprof_set_script_arguments(engine, words.count, (const char *const *)words.at);
    kp_strings_free(&words);
    return status;
}

static kprof_status load_scripts(kprof *engine, const kp_command_line *line, const char *usual) {
    static const char now[] = "return require('kprof').use 'now'";
    kprof_status status = set_script_arguments(engine, line);
    if (status == KPROF_OK && kp_option_given(line, KP_OPTION_FOLLOW)) {
        status = kprof_load_script_text(engine, "follow", now, sizeof now - 1);
    }
    for (size_t i = 0; i < line->count && status == KPROF_OK; i++) {
        if (line->given[i].option == KP_OPTION_SCRIPT) {
            status = kprof_load_script(engine, line->given[i].value);
        }
    }
    if (status == KPROF_OK && !kp_option_given(line, KP_OPTION_SCRIPT)) {
        const char *source = kprof_report_source(usual); /* not a file that has its name */
        status = strcmp(usual, "profile") == 0
                     ? kprof_load_script(engine, NULL)
                     : kprof_load_script_text(engine, usual, source, strlen(source));
    }
    return status;
}

int kp_set_up(kprof *engine, const kp_command_line *line, const char *usual_script) {
    const char *save = kp_option_value(line, KP_OPTION_SAVE);
    const char *definition = kp_option_value(line, KP_OPTION_DEFINITION);
    kprof_format format;
    if (!kp_output_format(line, &format)) {
        return kp_wrong_usage(line, "--format is md, text, html, json, lint or sarif, not '%s'",
                              kp_option_value(line, KP_OPTION_FORMAT));
    }
    int refusal = kp_check_outputs(line);
    if (refusal != KP_EXIT_OK) {
        return refusal;
    }
    kprof_status status = kp_apply_settings(engine, line);
    if (status == KPROF_OK && usual_script && !save && !kp_option_given(line, KP_OPTION_HELP)) {
        status = kprof_set_only_format(engine, format);
    }
    if (status == KPROF_OK && usual_script) {
        status = load_scripts(engine, line, usual_script);
    }
    if (status == KPROF_OK && (save || line->command == KP_MERGE)) {
        status = kprof_prepare_save(engine);
    }
    if (status == KPROF_OK && kp_option_given(line, KP_OPTION_PROJECT)) {
        status = kprof_set_project(engine, kp_option_value(line, KP_OPTION_PROJECT));
    }
    if (status == KPROF_OK && definition) {
        status = kprof_load_definition(engine, definition);
    }
    return kp_exit_status(engine, status);
}
