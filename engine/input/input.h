/* From paths or fed bytes to readers. An input with no record in it is an error that names the
 * cause and the next step. The sink is called on the caller's thread. */
#ifndef KP_INPUT_INPUT_H
#define KP_INPUT_INPUT_H

#include "input/reader.h"

/* Reads files, folders, archives and "-". */
bool kp_input_read(const kp_input_settings *settings, size_t count, const char *const *paths);

/* A stream that the caller pushes in chunks of any size. The settings must outlive it. */
typedef struct kp_feeding kp_feeding;

kp_feeding *kp_feeding_new(const kp_input_settings *settings, const char *name);
bool kp_feeding_add(kp_feeding *fed, kp_text bytes);
bool kp_feeding_finish(kp_feeding *fed);
void kp_feeding_free(kp_feeding *fed);

#endif
