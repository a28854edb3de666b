/* Native symbols as a Haskell programmer would name them. */
#ifndef KP_READERS_PERF_SYMBOL_H
#define KP_READERS_PERF_SYMBOL_H

#include "base/buffer.h"

/* Adds the name of `symbol`, which lies in the file `object`: "Module.function" for one of GHC's,
 * "[file]" for an unknown one. Returns the length of the module in it, or 0. */
size_t kp_native_name(kp_buffer *out, kp_text symbol, kp_text object);

/* The same for code without a symbol, as "Module.[File.hs:12]". GHC puts local code before the
 * function that uses it, so the module is that of the `neighbour` after it. */
size_t kp_nameless_code(kp_buffer *out, kp_text neighbour, kp_text location);

/* The object's file name; for a Haskell library, without its version and hash. */
kp_text kp_object_name(kp_text object);

/* "kernel", "solver", "gc", "runtime", "haskell" or "native". */
const char *kp_native_group(kp_text symbol, kp_text object, bool has_module);

#endif
