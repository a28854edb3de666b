#include "support/unit.h"

#include "readers/perf_symbol.h"
#include "support/span_listing.h"

static void expect(const kp_format *type, const char *text, const char *expected) {
    assert_true(type->recognises(&(kp_source){.head = kp_text_of(text)}));
    assert_listing(&(span_listing){0}, type, kp_text_of(text), expected);
}

static void symbols_are_decoded_and_grouped(void **state) {
    (void)state;
    static const char *const cases[][4] = {
        {"shopzm1zi0_ShopziCart_zdfEqItemzuzdczeze_info", "/a",
         "Shop.Cart.$fEqItem_$c==", "haskell"},
        {"Main_zdwlazzyZZzq_info", "/a", "Main.$wlazyZ'", "haskell"},
        {"Main_Leaf_con_info", "/a", "Main.Leaf", "haskell"},
        {"QuickCheckzm2_Test_run_info", "/a", "Test.run", "haskell"},
        {"ghczmprim_GHCziTuple_Z3T_con_info", "/a", "GHC.Tuple.(,,)", "haskell"},
        {"p_M_Z2HZMZNZC_info", "/a", "M.(#,#)[]:", "haskell"},
        {"p_M_z2218U_info", "/a", "M.∘", "haskell"},
        {"p_M_brokenz_info", "/a", "M.brokenz", "haskell"},
        {"s1aB_info", "/a", "s1aB_info", "haskell"},
        {"[unknown]", "/l/libHSghc-prim-0.10.0-ghc9.6.6.so", "[libHSghc-prim]", "haskell"},
        {"[unknown]", "/l/libHSrts-1.0.2_thr-ghc9.6.6.so", "[libHSrts]", "runtime"},
        {"stg_IND_STATIC_info", "/a", "stg_IND_STATIC_info", "runtime"},
        {"_hs_text_decode", "/l/libHStext-2.0.so", "_hs_text_decode", "native"},
        {"SSL_get_info", "/l/libssl.so.3", "SSL_get_info", "native"},
        {"SSL_get_info", "/a", "SSL_get_info", "native"},
        {"Curl_get_info", "/l/libcurl.so.4", "Curl_get_info", "native"},
        {"Tcl_find_hash_entry", "/a", "Tcl_find_hash_entry", "native"},
        {"get_cpu_info", "/a", "get_cpu_info", "native"},
        {"Main_go_r3et_info", "/a", "Main.go_r3et", "haskell"},
        {"evacuate1", "/a", "evacuate1", "gc"},
        {"schedule", "[kernel.kallsyms]", "schedule", "kernel"},
        {"schedule_work", "/l/libuv.so.1", "schedule_work", "native"},
        {"smt::context::search", "/usr/bin/z3", "smt::context::search", "solver"},
    };
    for (size_t i = 0; i < KP_COUNT(cases); i++) {
        kp_buffer name = {0};
        kp_text symbol = kp_text_of(cases[i][0]);
        kp_text object = kp_text_of(cases[i][1]);
        size_t module = kp_native_name(&name, symbol, object);
        assert_string_equal(name.at, cases[i][2]);
        assert_string_equal(kp_native_group(symbol, object, module > 0), cases[i][3]);
        kp_buffer_free(&name);
    }
}

static void chains_are_turned_root_first(void **state) {
    (void)state;
    expect(&kp_perf_script_format,
           "pool worker 2  12/34 [001] 5.000001:  250 cpu-clock:u: \n"
           "\t  1a f(int (*)(), char) const+0x4 (/bin/my app (deleted))\n"
           "  f.cpp:7\n"
           "\t  2b [unknown] ([unknown])\n"
           "\t  3c Main_main_info (/bin/app)\n"
           "  Main.hs:1\n"
           "\n"
           "idle 0 6.5: 250 cpu-clock:u: \n",
           "f(int (*)(), char) const|Main.main;f(int (*)(), char) const|pool worker 2 12/34|"
           "my app (deleted)|f.cpp:7|native 5000001000-5000001250 x1 250 cpu-clock:u\n"
           "[unknown]|[unknown]|idle 0|||native 6500000000-6500000250 x1 250 cpu-clock:u\n");
}

static void only_a_clock_s_period_is_a_time(void **state) {
    (void)state;
    expect(&kp_perf_script_format,
           "# reference time: 2024-01-01 00:00:00.5 = 100.5 (TOD) = 1.5 (monotonic)\n"
           "   app 1 2.0: PERF_RECORD_COMM: app:1/1\n"
           "   app 1 2.0:  9000 cycles:P:  4a main+0x1 (/app)\n"
           "what is this\n"
           "   app 1 3.0:  9000 instructions:  4a main+0x1 (/app)\n",
           "main|main|app 1|app||native 101000000000-101000000000 x1 9000 cycles:P\n"
           "main|main|app 1|app||native 102000000000-102000000000 x1 9000 instructions\n"
           "input:4: neither a perf sample nor one of its frames\n");
}

static void samples_need_no_time_and_frames_no_indent(void **state) {
    (void)state;
    expect(&kp_perf_script_format,
           "node v2 319 cpu-clock: \n      13a f (/n)\n      13b main (/n)\n\n"
           "dd 7/8 [001] 40 cycles:\nffff81 read ([kernel.kallsyms])\n",
           "f|main;f|node v2 319|n||native x1\n"
           "read|read|dd 7/8|kernel.kallsyms||kernel x1 40 cycles\n");
}

static void an_inlined_frame_lies_in_its_caller_s_file(void **state) {
    (void)state;
    expect(&kp_perf_script_format,
           "z3 2 0.0: cycles:\n\t12 push+0x4 (inlined)\n\t12 check+0x4 (/bin/z3)\n\t99 main "
           "(/bin/a)\n",
           "push|main;check;push|z3 2|z3||solver x1\n");
}

static void counters_come_by_interval_core_and_thread(void **state) {
    (void)state;
    static const char *const forms[] = {
        "# time counts\n 0.100200300 1,500 faults\nPerformance counter stats for:\n1,500 faults\n",
        "# time CPU counts unit events\n 0.100200300 CPU3 1500 faults # 2 K/sec\n",
        " Performance counter stats for 'a':\nS0-D0-C1 2 1500 faults\n",
        " Performance counter stats for 'a':\n kore-rpc-41 1500 faults\n",
        "0.100200300,S0,8,1500,,faults,5,100.00,,\n",
        "CPU0;1500;;faults;5;100.00\n"};
    for (size_t i = 0; i < KP_COUNT(forms); i++) {
        expect(&kp_perf_stat_format, forms[i], "faults x1500\n");
    }
    expect(&kp_perf_stat_format, "6,,software/config=2,period=1/,5,100.00,,\n",
           "software/config=2,period=1/ x6\n");
}

static void logs_are_not_taken_for_perf(void **state) {
    (void)state;
    static const char *const logs[] = {
        "[request 1][booster] took 12 1.5: cycles: ab\n", "{\"message\":\" 1 2.0: a: \"}\n",
        "INFO 2025-01-15 15:01:33,215 pyk.kore.rpc - [PID=1][stde] 1,,a,2,3.0\n", "", "\n#\n"};
    for (size_t i = 0; i < KP_COUNT(logs); i++) {
        assert_false(kp_perf_script_format.recognises(&(kp_source){.head = kp_text_of(logs[i])}));
        assert_false(kp_perf_stat_format.recognises(&(kp_source){.head = kp_text_of(logs[i])}));
    }
}

static void counters_are_read_in_any_locale(void **state) {
    (void)state;
    expect(&kp_perf_stat_format,
           "12 proofs passed\n Performance counter stats for 'a b' (3 runs):\n\n"
           "      1,234.50 msec task-clock:u   #  0.9 CPUs utilized  ( +-  1.00% )\n"
           "     1.234.567      cycles         #  3,1 GHz            (50,01%)\n"
           "     2 469 134      instructions   #  2.00  insn per cycle\n"
           "                                   #  0.10  stalled cycles per insn\n"
           " <not counted>      branches       (0.00%)\n\n"
           "         1,250 +- 0,002 seconds time elapsed  ( +-  0.1% )\n",
           "task-clock:u|||||msec x1234.5 +-0.01\ncycles x1234567\ninstructions x2469134\n"
           "time elapsed|||||seconds x1.25 +-0.001\ninput: perf could not count branches.\n");
}

static void counters_are_read_from_values_and_json(void **state) {
    (void)state;
    expect(&kp_perf_stat_format,
           "# started on Monday\n\n1.25,msec,task-clock,1250000,100.00,0.7,CPUs utilized\n"
           "48,,page-faults,0.50%,1250000,100.00,,\n<not supported>,,cycles,0,100.00,,\n",
           "task-clock|||||msec x1.25\npage-faults x48 +-0.005\ninput: perf could not count "
           "cycles.\n");
    expect(&kp_perf_stat_format,
           "{\"counter-value\" : \"7.000000\", \"unit\" : \"\", \"event\" : \"cycles\"}\n",
           "cycles x7\n");
}

static void real_output_reads_in_any_chunks(void **state) {
    (void)state;
    assert_reads_in_any_chunks(&kp_perf_script_format, "tests/fixtures/haskell/primes.perf.txt");
    assert_reads_in_any_chunks(&kp_perf_stat_format, "tests/fixtures/haskell/primes.stat.txt");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_are_decoded_and_grouped),
        cmocka_unit_test(chains_are_turned_root_first),
        cmocka_unit_test(only_a_clock_s_period_is_a_time),
        cmocka_unit_test(samples_need_no_time_and_frames_no_indent),
        cmocka_unit_test(an_inlined_frame_lies_in_its_caller_s_file),
        cmocka_unit_test(counters_come_by_interval_core_and_thread),
        cmocka_unit_test(logs_are_not_taken_for_perf),
        cmocka_unit_test(counters_are_read_in_any_locale),
        cmocka_unit_test(counters_are_read_from_values_and_json),
        cmocka_unit_test(real_output_reads_in_any_chunks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
