/* Loading scripts, and getting their report. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/engine.h"
#include "base/assets.h"

static const char *const format_names[] = {"md", "html", "json", "text", "lint", "sarif"};

static kprof_status call(kprof *engine, const char *function, size_t count,
                         const kp_text *arguments, const char **text) {
    kp_host *host = engine->host =
        engine->host ? engine->host : kp_host_new(&engine->tallies, &engine->limits);
    if (host && kp_host_call(host, function, count, arguments, text ? &engine->text : NULL) &&
        text) {
        *text = kp_buffer_text(&engine->text).at;
    }
    return kp_api_leave(engine);
}

kprof_status kprof_set_only_format(kprof *engine, kprof_format format) {
    if (!kp_api_enter(engine, KP_STAGE_SET_UP, __func__)) {
        return kp_api_status(engine);
    }
    if ((size_t)format >= KP_COUNT(format_names) || engine->host) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE,
                "%s takes a kprof_format, and must come once, before any script and its arguments",
                __func__);
        return kp_api_status(engine);
    }
    engine->only_format = format_names[format];
    kp_text name = kp_text_of(engine->only_format);
    return call(engine, "set_only_format", 1, &name, NULL);
}

kprof_status kprof_set_script_arguments(kprof *engine, size_t count, const char *const *words) {
    if (!kp_api_enter(engine, KP_STAGE_SET_UP, __func__) || !KP_GIVEN_TEXTS(engine, words, count)) {
        return kp_api_status(engine);
    }
    kp_text *texts = calloc(count + 1, sizeof *texts);
    if (!texts) {
        kp_fail_memory(&engine->error);
        return kp_api_status(engine);
    }
    for (size_t i = 0; i < count; i++) {
        texts[i] = kp_text_of(words[i]);
    }
    kprof_status status = call(engine, "set_arguments", count, texts, NULL);
    free(texts);
    return status;
}

kprof_status kprof_load_script_text(kprof *engine, const char *name, const char *source,
                                    size_t size) {
    if (!kp_api_enter(engine, KP_STAGE_SET_UP, __func__) || !KP_GIVEN_BYTES(engine, source, size)) {
        return kp_api_status(engine);
    }
    kp_text arguments[] = {kp_text_of(name ? name : "script"), {source, size}};
    return call(engine, "load_text", 2, arguments, NULL);
}

static bool read_file(const char *path, kp_buffer *content, kp_error *error) {
    enum { LARGEST_SCRIPT = 64 * 1024 * 1024 };
    FILE *file = fopen(path, "rb");
    char block[4096];
    for (size_t size = 1;
         file && size > 0 && content->size <= LARGEST_SCRIPT && !content->failed;) {
        size = fread(block, 1, sizeof block, file);
        kp_buffer_add(content, (kp_text){block, size});
    }
    if (!file || ferror(file)) {
        kp_fail(error, KPROF_ERROR_IO, "cannot read the script %s: %s", path, strerror(errno));
    } else if (content->size > LARGEST_SCRIPT) {
        kp_fail(error, KPROF_ERROR_USAGE, "%s is too large to be a script", path);
    } else if (content->failed) {
        kp_fail_memory(error);
    }
    if (file) {
        fclose(file);
    }
    return error->status == KPROF_OK;
}

kprof_status kprof_load_script(kprof *engine, const char *file_or_name) {
    if (!kp_api_enter(engine, KP_STAGE_SET_UP, __func__)) {
        return kp_api_status(engine);
    }
    struct stat status;
    if (!file_or_name || stat(file_or_name, &status) != 0 || S_ISDIR(status.st_mode)) {
        kp_text name = kp_text_of(file_or_name ? file_or_name : "profile");
        return call(engine, "load_shipped", 1, &name, NULL);
    }
    kp_buffer source = {0};
    if (read_file(file_or_name, &source, &engine->error)) {
        kp_text arguments[] = {kp_text_of(file_or_name), kp_buffer_text(&source)};
        call(engine, "load_text", 2, arguments, NULL);
    }
    kp_buffer_free(&source);
    return kp_api_status(engine);
}

kprof_status kprof_script_help(kprof *engine, const char **text) {
    return kp_api_enter(engine, KP_STAGE_FINISHED, __func__) && KP_GIVEN(engine, text)
               ? call(engine, "help", 0, NULL, text)
               : kp_api_status(engine);
}

/* Describing a report means running its script, so that is done in an engine of its own. */
kprof_status kprof_list_reports(kprof *engine, const char **text) {
    if (!kp_api_enter(engine, KP_STAGE_FINISHED, __func__) || !KP_GIVEN(engine, text)) {
        return kp_api_status(engine);
    }
    kprof *lister = kprof_new();
    if (!lister) {
        kp_fail_memory(&engine->error);
    } else if (call(lister, "list", 0, NULL, text) != KPROF_OK) {
        engine->error = lister->error;
    } else {
        kp_buffer_free(&engine->text);
        engine->text = lister->text;
        lister->text = (kp_buffer){0};
    }
    kprof_free(lister);
    return kp_api_status(engine);
}

const char *kprof_report_source(const char *name) {
    char path[256];
    bool has_ending = kp_text_ends(kp_text_of(name), KP_TEXT(".lua"));
    snprintf(path, sizeof path, "reports/%s%s", name ? name : "", has_ending ? "" : ".lua");
    const kp_asset *asset = kp_asset_find(path);
    return asset ? asset->text.at : NULL;
}

const char *kprof_failure(kprof *engine) {
    const char *text = NULL;
    if (kp_api_enter(engine, KP_STAGE_FINISHED, __func__) ? call(engine, "failure", 0, NULL, &text)
                                                          : kp_api_status(engine)) {
        return kprof_error(engine); /* a run that cannot be checked has not passed */
    }
    return engine->text.size > 0 ? text : NULL;
}

kprof_status kprof_set_terminal(kprof *engine, unsigned columns, bool colour) {
    if (!kp_api_enter(engine, KP_STAGE_FINISHED, __func__)) {
        return kp_api_status(engine);
    }
    char digits[16];
    snprintf(digits, sizeof digits, "%u", columns);
    kp_text arguments[] = {kp_text_of(digits), kp_text_of(colour ? "yes" : "no")};
    return call(engine, "set_terminal", 2, arguments, NULL);
}

kprof_status kprof_set_project(kprof *engine, const char *folder) {
    if (!kp_api_enter(engine, KP_STAGE_FINISHED, __func__) || !KP_GIVEN(engine, folder)) {
        return kp_api_status(engine);
    }
    char whole[PATH_MAX];
    if (!realpath(folder, whole)) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE, "cannot use the project's folder %s: %s", folder,
                strerror(errno));
        return kp_api_status(engine);
    }
    kp_text path = kp_text_of(whole);
    return call(engine, "set_project", 1, &path, NULL);
}

kprof_status kprof_render(kprof *engine, kprof_format format, const char **text, size_t *size) {
    if (!kp_api_enter(engine, KP_STAGE_FINISHED, __func__) || !KP_GIVEN(engine, text)) {
        return kp_api_status(engine);
    }
    if (engine->stage != KP_STAGE_FINISHED || (size_t)format >= KP_COUNT(format_names)) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE,
                "kprof_render takes a kprof_format, and must come after kprof_finish");
        return kp_api_status(engine);
    }
    if (engine->only_format && engine->only_format != format_names[format]) {
        kp_fail(&engine->error, KPROF_ERROR_USAGE,
                "kprof_render cannot give %s after kprof_set_only_format has chosen %s",
                format_names[format], engine->only_format);
        return kp_api_status(engine);
    }
    char folder[PATH_MAX];
    kp_text arguments[] = {kp_text_of(format_names[format]),
                           kp_text_of(getcwd(folder, sizeof folder) ? folder : ".")};
    kprof_status status = call(engine, "render", 2, arguments, text);
    if (size) {
        *size = engine->text.size;
    }
    return status;
}
