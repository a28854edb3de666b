#include "support/unit.h"

#include <stdlib.h>

#include "render/gfm.h"

typedef struct budget {
    size_t allocations; /* that may still succeed */
    size_t held;        /* bytes */
} budget;

static void *resize(void *context, void *block, size_t old_size, size_t new_size) {
    budget *left = context;
    if (new_size == 0) {
        left->held -= old_size;
        free(block);
        return NULL;
    }
    if (left->allocations == 0) {
        return NULL;
    }
    left->allocations--;
    left->held += new_size - old_size;
    return realloc(block, new_size);
}

static void raw_html_and_script_links_are_dropped(void **state) {
    (void)state;
    budget left = {SIZE_MAX, 0};
    kp_gfm_memory memory = {resize, &left, NULL};
    const char *html = kp_gfm_to_html(&memory, KP_TEXT("a <img src=x> [b](javascript:c) `<k>`"));
    assert_string_equal(
        html, "<p>a <!-- raw HTML omitted --> <a href=\"\">b</a> <code>&lt;k&gt;</code></p>\n");
    kp_gfm_release(&memory);
}

static void each_allocation_may_fail(void **state) {
    (void)state;
    const kp_text markdown = KP_TEXT("| a | b |\n| - | -: |\n| [`x`](#x) | **1** |\n\n- item\n");
    bool converted = false;
    size_t allowed = 0;
    for (; !converted; allowed++) {
        budget left = {allowed, 0};
        kp_gfm_memory memory = {resize, &left, NULL};
        const char *html = kp_gfm_to_html(&memory, markdown);
        converted = html != NULL;
        if (html) {
            assert_non_null(strstr(html, "<td align=\"right\"><strong>1</strong></td>"));
        }
        kp_gfm_release(&memory);
        assert_int_equal(left.held, 0);
    }
    assert_true(allowed > 20);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(raw_html_and_script_links_are_dropped),
                                       cmocka_unit_test(each_allocation_may_fail)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
