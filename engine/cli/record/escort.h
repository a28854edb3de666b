/* A process that stays beside a wrapped server, to stop it in order and to sample it. */
#ifndef KP_CLI_RECORD_ESCORT_H
#define KP_CLI_RECORD_ESCORT_H

#include <stdbool.h>

/* How long a server may take to write out its log. */
enum { KP_STOP_SECONDS = 10 };

/* Whether this system lets an escort see that its server is told to stop. */
bool kp_escort_possible(void);

/* Call it just before becoming the server. `samples` is a path for perf's data, or NULL. */
void kp_escort_start(char *samples);

/* Whether perf can sample here, tried in the folder `work`. If not, it tells the user why. */
bool kp_perf_works(const char *work);

#endif
