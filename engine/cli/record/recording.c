#include "cli/record/recording.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

void kp_tag_make(kp_tag tag) {
    time_t now = time(NULL);
    struct tm parts;
    size_t size = strftime(tag, sizeof(kp_tag), "%Y%m%d-%H%M%S", gmtime_r(&now, &parts));
    snprintf(tag + size, sizeof(kp_tag) - size, "-%ld", (long)getpid());
}

static void mention_earlier_logs(const kp_recorder *recording) {
    kp_path pattern;
    kp_path_printf(pattern, "%s/logs/server-*.jsonl*", recording->work);
    glob_t found;
    if (glob(pattern, GLOB_NOSORT, NULL, &found) == 0) {
        kp_say("%s already holds logs. They stay, and this report leaves them out",
               recording->folder);
        globfree(&found);
    }
}

bool kp_recorder_open(kp_recorder *recording, const char *folder) {
    kp_tag_make(recording->tag);
    if (folder) { /* the report command must not take the logs for options */
        kp_path_printf(recording->folder, "%s%s", folder[0] == '-' ? "./" : "", folder);
    } else {
        kp_path_printf(recording->folder, "kprof-logs/%s", recording->tag);
    }
    recording->new_folder = access(recording->folder, F_OK) != 0;
    if (!kp_folder_make(recording->folder) || !kp_temporary_folder_make(recording->work)) {
        return false;
    }
    kp_path absolute;
    kp_path link;
    kp_path_printf(link, "%s/logs", recording->work);
    if (!realpath(recording->folder, absolute) || symlink(absolute, link) != 0) {
        return kp_cannot("link to", recording->folder);
    }
    mention_earlier_logs(recording);
    kp_path started;
    kp_path_printf(started, "%s/started", recording->work);
    return kp_folder_make(started);
}

void kp_recorder_close(kp_recorder *recording) {
    if (recording->work[0]) {
        kp_folder_remove(recording->work);
    }
    if (recording->new_folder) {
        rmdir(recording->folder);
    }
}
