/* From paths or fed bytes to readers. An input with no record in it is an error that names the
 * cause and the next step. The sink is called on the caller's thread. */
#ifndef KP_INPUT_INPUT_H
#define KP_INPUT_INPUT_H

#include "input/reader.h"
#include "kore/definition.h"

/* Reads files, folders, archives and "-". */
bool kp_input_read(const kp_input_settings *settings, size_t count, const char *const *paths);

/* A stream that the caller pushes in chunks of any size. The settings must outlive it. */
typedef struct kp_feeding kp_feeding;

kp_feeding *kp_feeding_new(const kp_input_settings *settings, const char *name);
bool kp_feeding_add(kp_feeding *fed, kp_text bytes);
bool kp_feeding_finish(kp_feeding *fed);
void kp_feeding_free(kp_feeding *fed);

/* definition_file.c: finds and unpacks a definition.kore. */

/* Calls back for each rule of a definition: a file, compressed or not, or a kompiled folder. */
bool kp_definition_read(const char *path, kp_defined_rule_callback callback, void *self,
                        kp_error *error);

/* Looks for the definition that a log names, beside the log at `log_path` (may be NULL) and from
 * the working folder. Puts its path in `found`; false if it is not there. */
bool kp_definition_locate(kp_text named, const char *log_path, kp_buffer *found);

#endif
