#include "base/assets.h"

const kp_asset *kp_asset_find(const char *path) {
    for (const kp_asset *asset = kp_assets; asset->path; asset++) {
        if (strcmp(asset->path, path) == 0) {
            return asset;
        }
    }
    return NULL;
}
