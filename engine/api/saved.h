/* Saved profiles as a kind of input. */
#ifndef KP_API_SAVED_H
#define KP_API_SAVED_H

#include "input/input.h"

/* Its host is the engine. */
extern const kp_format kp_saved_format;

#endif
