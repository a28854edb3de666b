#include "support/unit.h"

#include "support/scrambled_log.h"

static uint8_t next_byte(uint64_t *seed) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint8_t)(*seed >> 56);
}

/* Half of the logs mostly follow the usual order of lines, to reach deep states. */
static void spans_nest_and_add_up_in_any_order_of_lines(void **state) {
    (void)state;
    for (uint64_t run = 0; run < 600; run++) {
        uint64_t seed = run;
        uint8_t bytes[1 + 3 * 120];
        for (size_t i = 0; i < sizeof bytes; i++) {
            bytes[i] = next_byte(&seed);
        }
        for (size_t at = 4; at < sizeof bytes && run % 2 == 0; at += 3) {
            bytes[at] =
                (uint8_t)((bytes[at - 3] + 1U + bytes[at] % 3U) % KP_COUNT(scrambled_lines));
            bytes[at + 1] &= 0xFC;
        }
        const char *fault = check_scrambled_log(bytes, sizeof bytes);
        if (fault) {
            fail_msg("seed %d: %s", (int)run, fault);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_nest_and_add_up_in_any_order_of_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
