/* Native symbols as a Haskell programmer would name them. */
#ifndef KP_READERS_PERF_SYMBOL_H
#define KP_READERS_PERF_SYMBOL_H

#include "base/buffer.h"

/* Adds the name of `symbol`, which lies in the file `object`: "Module.function" for one of GHC's,
 * "[file]" for an unknown one. Returns the length of the module in it, or 0. */
size_t kp_native_name(kp_buffer *out, kp_text symbol, kp_text object);

/* The object's file name; for a Haskell library, without its version and hash. */
kp_text kp_object_name(kp_text object);

/* "kernel", "solver", "gc", "runtime", "haskell" or "native". */
const char *kp_native_group(kp_text symbol, kp_text object, bool has_module);

#endif
