/* perf.data is a format of perf's own, so perf turns it into text. */
#ifndef KP_CLI_PERF_DATA_H
#define KP_CLI_PERF_DATA_H

#include <kprof/kprof.h>

/* As kprof_read, but runs `perf script` on each path that is a perf.data file. If perf fails, it
 * says why on stderr and returns KPROF_ERROR_IO while kprof_error stays empty. */
kprof_status kp_cli_read(kprof *engine, size_t count, const char *const *paths);

#endif
