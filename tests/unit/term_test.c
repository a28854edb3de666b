#include "support/unit.h"

#include "base/limits.h"
#include "kore/braces.h"
#include "kore/cells.h"
#include "kore/symbol.h"
#include "kore/tree.h"

#define SORT(name) "{\"tag\":\"SortApp\",\"name\":\"Sort" name "\",\"args\":[]}"
#define APP(name, args) "{\"tag\":\"App\",\"name\":\"" name "\",\"sorts\":[],\"args\":[" args "]}"
#define DV(sort, value) "{\"tag\":\"DV\",\"sort\":" SORT(sort) ",\"value\":\"" value "\"}"
#define VAR(name) "{\"tag\":\"EVar\",\"name\":\"" name "\",\"sort\":" SORT("Int") "}"
#define AND(a, b) "{\"tag\":\"And\",\"sort\":" SORT("K") ",\"patterns\":[" a "," b "]}"
#define WRAP(term) "{\"format\":\"KORE\",\"version\":1,\"term\":" term "}"
#define CELL(name, args) APP("Lbl'-LT-'" name "'-GT-'", args)
#define MINUS(a, b) APP("Lbl'Unds'-Int'Unds'", a "," b)
#define X VAR("VarX")
#define ONE DV("Int", "1")
#define PUSH APP("inj", APP("LblPUSH'UndsUnds'VM'Unds'Op'Unds'Int", ONE))
#define K_CELL CELL("k", APP("kseq", PUSH "," APP("dotk", "")))
#define CONFIGURATION                                                                              \
    WRAP(AND(CELL("top", K_CELL "," CELL("out", DV("String", "}{\\\"tag\\\\"))), MINUS(X, ONE)))

static kp_message json(const char *text) {
    return (kp_message){kp_text_of(text), KP_MESSAGE_JSON};
}

static kp_message plain(const char *text) {
    return (kp_message){kp_text_of(text), KP_MESSAGE_PLAIN};
}

static void expect_printed(kp_message term, size_t limit, const char *expected) {
    kp_tree tree = {0};
    kp_buffer out = {0};
    assert_int_equal(kp_tree_read(&tree, term), KP_TERM_OK);
    kp_tree_print(&tree, limit, &out);
    assert_text(kp_buffer_text(&out), expected);
    kp_buffer_free(&out);
    kp_tree_free(&tree);
}

static void expect_head(kp_message term, const char *expected) {
    kp_buffer out = {0};
    assert_int_equal(kp_term_head(term, &out), expected[0] != '\0');
    assert_text(kp_buffer_text(&out), expected);
    kp_buffer_free(&out);
}

static void names_are_unmangled_and_shortened(void **state) {
    (void)state;
    static const char *const cases[][2] = {{"Lbl'UndsPlus'Int'Unds'", "_+Int_"},
                                           {"Lbl'UndsPipe'-'-GT-Unds'", "_|->_"},
                                           {"Lbl'03bb'", "\xCE\xBB"},
                                           {"pad(_)_MY-LIB_Int_Int", "pad(_)"},
                                           {"STOP_VM_Op", "STOP"},
                                           {"_in_keys(_)_MAP_Bool_KItem_Map", "_in_keys(_)"},
                                           {"_~~__VM_K_K_K", "_~~_"},
                                           {"___VM_Op_Op_Int", "___VM_Op_Op_Int"},
                                           {"OUT_OF_GAS", "OUT_OF_GAS"},
                                           {"OUT_OF_GAS_VM_Status", "OUT_OF_GAS"}};
    for (size_t i = 0; i < KP_COUNT(cases); i++) {
        kp_buffer out = {0};
        kp_symbol_name(&out, kp_text_of(cases[i][0]));
        assert_text(kp_buffer_text(&out), cases[i][1]);
        kp_buffer_free(&out);
    }
}

static void terms_print_as_k(void **state) {
    (void)state;
    expect_printed(json(CONFIGURATION), 200,
                   "<top> <k> PUSH 1 </k> <out> \"}{\\\"tag\\\\\" </out> </top> #And X -Int 1");
    expect_printed(json(MINUS(MINUS(X, ONE), MINUS(X, ONE))), 99, "X -Int 1 -Int (X -Int 1)");
    expect_printed(json(MINUS(X, ONE)), 8, "X -Int 1");
    expect_printed(json(MINUS(X, ONE)), 7, "X -I\xE2\x80\xA6");
    expect_printed(json("{\"remainder\":[[" ONE "," X "]]}"), 99, "1 =?= X");
    expect_printed(json("{\"substitution\":[[" VAR("Rule#Var'Unds'N") "," X "]]}"), 99, "_N := X");
    expect_printed(json("{\"conditions\":[" X "," ONE "]}"), 99, "X, 1");
    expect_printed(json("{\"second\": " ONE ", \"first\": " X ", \"tag\": \"Equals\"}"), 99,
                   "{X #Equals 1}");
}

static void text_logs_give_the_same_terms(void **state) {
    (void)state;
    expect_printed(plain("if(_)_else__L_K_K_K_K(f(_,_)_L_Int_Int_Int(VarX:SortInt{}, \"-1\"), "
                         "{}_L_Stmt(), {\"a\" -> \"1\"})"),
                   99, "if(f(X, -1)) {} else {\"a\" |-> 1}");
    expect_printed(plain("Lbl'UndsPlus'Int'Unds'{}(/* Inj: */ inj{SortA{}, SortInt{}}("
                         "ConfigVarX:SortA{}), \\dv{SortInt{}}(\"2\"))"),
                   99, "X +Int 2");
    expect_printed(plain("Symbols differ: a() /\\ Rule#VarB:SortOp{} =/= b_M_Op()"), 99,
                   "a #And B =/= b");
    expect_printed(plain("_in_keys(_)_MAP_Bool_KItem_Map(\"1\", {})"), 99, "1 in_keys({})");
    expect_printed(plain("Uncertain about it. Remainder: \"0\" == g(VarY:SortInt{})"), 99,
                   "0 =?= g(Y)");
}

static void heads_look_through_wrappers(void **state) {
    (void)state;
    expect_head(json(CONFIGURATION), "<top>");
    expect_head(json(APP("kseq", PUSH "," X)), "PUSH_");
    expect_head(json("{\"args\": [" PUSH "], \"name\": \"inj\", \"tag\": \"App\"}"), "PUSH_");
    expect_head(json(ONE), "#token");
    expect_head(json(X), "#variable");
    expect_head(plain("<top>(\"1\") /\\ f(\"2\")"), "<top>");
    expect_head(json("{\"time\":1.5}"), "");
    expect_head(plain("no term at all"), "");
    expect_head(json("{\"tag\":\"App\",\"args\":[" X), "");
}

static void expect_cells(kp_term_status (*read)(kp_cells *, kp_message), kp_message term) {
    kp_cells cells = {0};
    assert_int_equal(read(&cells, term), KP_TERM_OK);
    assert_int_equal(cells.nodes, 13);
    assert_int_equal(cells.count, 3);
    assert_int_equal(cells.at[0].size, 8);
    assert_int_equal(cells.at[0].nested, 8);
    assert_int_equal(cells.at[1].size, 5);
    assert_int_equal(cells.at[2].size, 1);
    kp_buffer head = {0};
    assert_true(kp_term_content_head((kp_message){cells.at[1].text, term.form}, &head));
    assert_text(kp_buffer_text(&head), "PUSH_");
    kp_buffer_free(&head);
    kp_cells_free(&cells);
}

static void cells_are_measured_in_every_notation(void **state) {
    (void)state;
    expect_cells(kp_cells_read, json(CONFIGURATION));
    expect_cells(kp_cells_read_by_tree, json(CONFIGURATION));
    expect_cells(kp_cells_read, plain("<top>(<k>(kseq(inj(PUSH_(\"1\")), dotk())), <out>(\")\")) "
                                      "/\\ _-Int_(VarX:SortInt{}, \"1\")"));
    expect_cells(kp_cells_read, json(AND("{\"tag\":\"App\",\"args\":[" K_CELL
                                         "," CELL("out", X) "],\"name\":\"Lbl'-LT-'top'-GT-'\"}",
                                         MINUS(X, ONE))));
    kp_buffer spaced = {0};
    for (const char *at = CONFIGURATION; *at; at++) {
        kp_buffer_printf(&spaced, *at == ',' || *at == ':' ? "%c " : "%c", *at);
    }
    expect_cells(kp_cells_read, json(spaced.at));
    kp_buffer_free(&spaced);
}

static void a_cut_term_is_not_known(void **state) {
    (void)state;
    kp_cells cells = {0};
    for (size_t size = 0; size < sizeof CONFIGURATION - 1; size++) {
        kp_message cut = {{CONFIGURATION, size}, KP_MESSAGE_JSON};
        assert_int_equal(kp_cells_read(&cells, cut), KP_TERM_UNKNOWN);
    }
    kp_cells_free(&cells);
}

static void depth_needs_no_stack(void **state) {
    (void)state;
    kp_buffer text = {0};
    kp_buffer out = {0};
    kp_tree tree = {0};
    const size_t depth = KP_MAX_NESTING - 10;
    for (size_t i = 0; i < 2 * depth; i++) {
        kp_buffer_add(&text, i < depth ? KP_TEXT("f(") : KP_TEXT(")"));
    }
    assert_int_equal(kp_tree_read(&tree, plain(text.at)), KP_TERM_OK);
    assert_int_equal(tree.nodes[tree.root].depth, depth);
    kp_tree_print(&tree, text.size, &out);
    assert_int_equal(out.size, text.size - 2);
    kp_tree_free(&tree);
    kp_buffer_free(&out);
    kp_buffer_free(&text);
}

static void vectors_find_the_same_braces(void **state) {
    (void)state;
    enum { BLOCKS = 4000 };
    static char text[BLOCKS * KP_BRACE_BLOCK];
    static uint64_t fast[BLOCKS];
    static uint64_t portable[BLOCKS];
    uint64_t random = 7;
    for (size_t i = 0; i < sizeof text; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        text[i] = "\\\\\\\"{}a\xFB"[random >> 61];
    }
    kp_brace_state one = {0};
    kp_brace_state other = {0};
    for (size_t n = 0; n < BLOCKS; n += 5) {
        kp_braces_fastest()(&one, text + n * KP_BRACE_BLOCK, 5, fast + n);
    }
    kp_braces_portable(&other, text, BLOCKS, portable);
    assert_memory_equal(fast, portable, sizeof fast);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(names_are_unmangled_and_shortened),
                                       cmocka_unit_test(terms_print_as_k),
                                       cmocka_unit_test(text_logs_give_the_same_terms),
                                       cmocka_unit_test(heads_look_through_wrappers),
                                       cmocka_unit_test(cells_are_measured_in_every_notation),
                                       cmocka_unit_test(a_cut_term_is_not_known),
                                       cmocka_unit_test(depth_needs_no_stack),
                                       cmocka_unit_test(vectors_find_the_same_braces)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
