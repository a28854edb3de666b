/* The Lua library, the shipped reports and the HTML shell's files, compiled into the library. */
#ifndef KP_BASE_ASSETS_H
#define KP_BASE_ASSETS_H

#include "base/text.h"

typedef struct kp_asset {
    const char *path; /* from the top of the source tree, as "reports/rules.lua" */
    kp_text text;     /* ends in a NUL */
    kp_text code;     /* a Lua file's bytecode */
} kp_asset;

/* Sorted by path; the last has a NULL path. The build generates the array. */
extern const kp_asset kp_assets[];

/* The asset at `path`, or NULL. */
static inline const kp_asset *kp_asset_find(const char *path) {
    for (const kp_asset *asset = kp_assets; asset->path; asset++) {
        if (strcmp(asset->path, path) == 0) {
            return asset;
        }
    }
    return NULL;
}

#endif
