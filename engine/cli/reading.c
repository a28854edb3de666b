/* Reading as a command does it. */
#include "cli/commands.h"

kprof_status kp_read_logs(kprof *engine, size_t count, char *const *paths) {
    kp_progress_begin(engine);
    kprof_status status = kprof_read(engine, count, (const char *const *)paths);
    kp_progress_end();
    return status ? status : kprof_finish(engine);
}
