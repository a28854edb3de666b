/* Finds and unpacks a definition.kore. */
#ifndef KP_INPUT_DEFINITION_FILE_H
#define KP_INPUT_DEFINITION_FILE_H

#include "kore/definition.h"

/* Calls back for each rule of a definition: a file, compressed or not, or a kompiled folder. */
bool kp_definition_read(const char *path, kp_defined_rule_callback callback, void *self,
                        kp_error *error);

/* Looks for the definition that a log names, beside the log at `log_path` (may be NULL) and from
 * the working folder. Puts its path in `found`; false if it is not there. */
bool kp_definition_locate(kp_text named, const char *log_path, kp_buffer *found);

#endif
