/* libkprof: profiles the logs of K's Haskell backend.
 *
 * An engine goes through its stages once, in this order:
 *   set up  kprof_set, kprof_set_script_arguments, kprof_load_*, kprof_on_*
 *   read    kprof_read, or kprof_feed
 *   finish  kprof_finish
 *   render  kprof_render, as often as you like
 *
 * A call that fails returns a status, and kprof_error says why. After a failure in reading or in a
 * script, every later call returns the same status. Engines share nothing: use each from one
 * thread at a time.
 *
 * A NULL argument, where none is allowed for, is KPROF_ERROR_USAGE, and so is a call on an engine
 * from one of its callbacks. */
#ifndef KPROF_KPROF_H
#define KPROF_KPROF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define KPROF_API __attribute__((visibility("default")))
#else
#define KPROF_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kprof kprof;

typedef enum kprof_status {
    KPROF_OK = 0,
    KPROF_ERROR_MEMORY = 1, /* an allocation failed */
    KPROF_ERROR_USAGE = 2,  /* a wrong argument, script option or order of calls */
    KPROF_ERROR_INPUT = 3,  /* the input is not something kprof can profile */
    KPROF_ERROR_SCRIPT = 4, /* a script failed to load or raised an error */
    KPROF_ERROR_LIMIT = 5,  /* the input or a script went past a documented limit */
    KPROF_ERROR_IO = 6      /* a file could not be read or written */
} kprof_status;

typedef enum kprof_format {
    KPROF_FORMAT_MARKDOWN = 0,
    KPROF_FORMAT_HTML = 1,
    KPROF_FORMAT_JSON = 2,
    KPROF_FORMAT_TEXT = 3, /* what Markdown has, laid out for a terminal */
    KPROF_FORMAT_LINT = 4, /* the findings, as FILE:LINE:COLUMN: text */
    KPROF_FORMAT_SARIF = 5 /* the findings, as SARIF 2.1.0 */
} kprof_format;

typedef enum kprof_setting {
    KPROF_RAW_TIMES = 0,          /* 1: leave the logger's cost in the times */
    KPROF_STRICT = 1,             /* 1: fail on the first line that is not a log record */
    KPROF_SANDBOX = 2,            /* 1: scripts get no files, processes or native modules */
    KPROF_SCRIPT_MEMORY = 3,      /* bytes that scripts may hold; 0 for no cap; 1 GiB by default */
    KPROF_SCRIPT_INSTRUCTIONS = 4 /* Lua instructions that scripts may run; 0 for no budget */
} kprof_setting;

/* The library's version, as "MAJOR.MINOR.PATCH". */
KPROF_API const char *kprof_version(void);

/* Makes an engine. Returns NULL when out of memory. */
KPROF_API kprof *kprof_new(void);

/* Frees an engine and every text it returned. NULL is allowed. */
KPROF_API void kprof_free(kprof *engine);

/* Why the last failing call failed; "" if none has. Safe to print on a terminal. */
KPROF_API const char *kprof_error(const kprof *engine);

/* Changes a setting. Call it before loading any script. */
KPROF_API kprof_status kprof_set(kprof *engine, kprof_setting setting, int64_t value);

/* Says that only this format will be rendered and nothing saved, so that scripts need not gather
 * what only the others show. Call it before loading any script. */
KPROF_API kprof_status kprof_set_only_format(kprof *engine, kprof_format format);

/* Gives the scripts their options, as they stand after `--` on the command line. Call it before
 * loading any script. The words are copied. */
KPROF_API kprof_status kprof_set_script_arguments(kprof *engine, size_t count,
                                                  const char *const *words);

/* Loads a report script: the file of that name if there is one, else the shipped report. NULL is
 * the whole profile. Scripts share one pass, and their sections come in the order of loading. */
KPROF_API kprof_status kprof_load_script(kprof *engine, const char *file_or_name);

/* Loads a report script from memory. `name` stands in its error messages. */
KPROF_API kprof_status kprof_load_script_text(kprof *engine, const char *name, const char *source,
                                              size_t size);

/* Describes the loaded scripts and their options. The text lives until the next call. */
KPROF_API kprof_status kprof_script_help(kprof *engine, const char **text);

/* Lists the shipped reports, one line each. The text lives until the next call. */
KPROF_API kprof_status kprof_list_reports(kprof *engine, const char **text);

/* The source of a shipped report, or NULL if none has that name. */
KPROF_API const char *kprof_report_source(const char *name);

/* Takes labels, locations and attributes from a definition.kore or a kompiled folder. */
KPROF_API kprof_status kprof_load_definition(kprof *engine, const char *path);

/* Called now and then during kprof_read with the bytes read and their total (0 if unknown).
 * Return false to stop reading: what was read is still reported, and marked partial. */
typedef bool (*kprof_progress_callback)(void *user, uint64_t done, uint64_t total);
KPROF_API void kprof_on_progress(kprof *engine, kprof_progress_callback callback, void *user);

/* Reads files, folders and archives; "-" is standard input. Give everything in one call, so that
 * eventlogs and perf data can be joined with the logs they belong to. */
KPROF_API kprof_status kprof_read(kprof *engine, size_t count, const char *const *paths);

/* Ends the stream being fed, if any, and starts another, called `name` in messages. */
KPROF_API kprof_status kprof_begin_input(kprof *engine, const char *name);

/* Feeds the next bytes of a log, in chunks of any size. */
KPROF_API kprof_status kprof_feed(kprof *engine, const void *bytes, size_t size);

/* Ends all open spans, settles the times and lets the scripts write their sections. */
KPROF_API kprof_status kprof_finish(kprof *engine);

/* After kprof_finish: why scripts failed the run with report:fail, a line for each, or NULL if none
 * did. The report can still be rendered. The text lives until the next call. */
KPROF_API const char *kprof_failure(kprof *engine);

/* Gives KPROF_FORMAT_TEXT its width and colour; otherwise it has 80 columns and none. */
KPROF_API kprof_status kprof_set_terminal(kprof *engine, unsigned columns, bool colour);

/* Names the folder that paths in lint and SARIF are relative to; otherwise the current one. */
KPROF_API kprof_status kprof_set_project(kprof *engine, const char *folder);

/* Renders the report. The text ends in a NUL and lives until the next call; `size` may be NULL.
 * Sections that only some formats show are written now, so a script can still fail here. */
KPROF_API kprof_status kprof_render(kprof *engine, kprof_format format, const char **text,
                                    size_t *size);

#ifdef __cplusplus
}
#endif

#endif
