/* The server's context logs. They give records, and the sink's `begin` comes with the first. */
#ifndef KP_READERS_CONTEXT_LOG_H
#define KP_READERS_CONTEXT_LOG_H

#include "input/reader.h"

/* One JSON array, whose only line may be of any length. */
extern const kp_format kp_log_array_format;

/* Every other form, JSON or text. It recognises nothing, and so stands last. */
extern const kp_format kp_log_format;

/* Those two, for a reading that wants nothing else. It ends in NULL. */
extern const kp_format *const kp_log_formats[];

#endif
