/* cmocka, after the headers that it needs and does not include. */
#ifndef KP_TESTS_UNIT_H
#define KP_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/text.h"

#define assert_text(actual, expected)                                                              \
    do {                                                                                           \
        kp_text actual_ = (actual);                                                                \
        if (!kp_text_equal(actual_, kp_text_of(expected))) {                                       \
            fail_msg("\"%.*s\" is not \"%s\"", (int)actual_.size, actual_.at ? actual_.at : "",    \
                     (expected));                                                                  \
        }                                                                                          \
    } while (0)

#endif
