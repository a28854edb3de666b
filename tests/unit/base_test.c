#include "support/unit.h"

#include "base/json.h"
#include "base/names.h"

static void numbers_are_taken_off_the_front(void **state) {
    (void)state;
    kp_text text = KP_TEXT("5.02541e-4}");
    double decimal = 0;
    assert_true(kp_text_take_decimal(&text, &decimal));
    assert_true(decimal == 5.02541e-4);
    assert_text(text, "}");

    int64_t integer = 0;
    text = KP_TEXT("9223372036854775808");
    assert_false(kp_text_take_integer(&text, &integer));
    text = KP_TEXT("1e999");
    assert_false(kp_text_take_decimal(&text, &decimal));
}

static void members_are_found_past_nested_values(void **state) {
    (void)state;
    kp_text object = KP_TEXT("{ \"a\": [{\"time\": 1}, \"}\\\"\"], \"time\" : 2.5 }");
    assert_text(kp_json_member(object, KP_TEXT("time")), "2.5");
    assert_text(kp_json_member(object, KP_TEXT("b")), "");
    assert_text(kp_json_member(KP_TEXT("{\"a\":[1,"), KP_TEXT("a")), "");
}

static void escapes_go_both_ways(void **state) {
    (void)state;
    kp_buffer out = {0};
    kp_json_unescape(&out, KP_TEXT("\\u2227 \\ud83d\\ude00 \\ud83d \\\"\\n\\"));
    assert_text(kp_buffer_text(&out), "∧ 😀 \xEF\xBF\xBD \"\n");
    kp_buffer_truncate(&out, 0);
    kp_json_quote(&out, KP_TEXT("∧\"\x1b\xff"));
    assert_text(kp_buffer_text(&out), "\"∧\\\"\\u001b\xEF\xBF\xBD\"");
    kp_buffer_free(&out);
}

static void the_first_error_stays_and_is_printable(void **state) {
    (void)state;
    kp_error error = {0};
    kp_fail(&error, KPROF_ERROR_INPUT, "%s", "\x1b[31m∧\xff\xc2\x9b");
    kp_fail_memory(&error);
    assert_int_equal(error.status, KPROF_ERROR_INPUT);
    assert_string_equal(error.message, "?[31m∧???");
}

static void removing_keeps_colliding_entries(void **state) {
    (void)state;
    kp_index index = {0};
    for (uint32_t i = 0; i < 100; i++) {
        assert_true(kp_index_put(&index, (uint64_t)i << 32 | i % 3, i));
    }
    for (uint32_t i = 0; i < 100; i += 2) {
        kp_index_remove(&index, (uint64_t)i << 32 | i % 3);
    }
    for (uint32_t i = 0; i < 100; i++) {
        assert_int_equal(kp_index_get(&index, (uint64_t)i << 32 | i % 3), i % 2 ? i : KP_ABSENT);
    }
    kp_index_free(&index);
}

static void equal_texts_share_a_number(void **state) {
    (void)state;
    kp_names names = {0};
    assert_int_equal(kp_names_intern(&names, KP_TEXT("a")), 0);
    assert_int_equal(kp_names_intern(&names, KP_TEXT("b")), 1);
    assert_int_equal(kp_names_intern(&names, KP_TEXT("a")), 0);
    assert_int_equal(kp_names_find(&names, KP_TEXT("c")), KP_ABSENT);
    assert_text(kp_names_text(&names, 1), "b");
    kp_names_free(&names);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_taken_off_the_front),
        cmocka_unit_test(members_are_found_past_nested_values),
        cmocka_unit_test(escapes_go_both_ways),
        cmocka_unit_test(the_first_error_stays_and_is_printable),
        cmocka_unit_test(removing_keeps_colliding_entries),
        cmocka_unit_test(equal_texts_share_a_number),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
