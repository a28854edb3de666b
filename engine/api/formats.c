#include "api/formats.h"

const kp_format *const *kp_formats(void) {
    static const kp_format *const formats[] = {NULL};
    return formats;
}
