/* The readers of everything that is not a context log. */
#ifndef KP_API_FORMATS_H
#define KP_API_FORMATS_H

#include "input/input.h"

/* Ends in NULL. Each expects a kp_profile as its host. */
const kp_format *const *kp_formats(void);

#endif
