#include "support/unit.h"

#include "input/input.h"
#include "kore/modules.h"
#include "kore/sentences.h"

#define ID(id) "UNIQUE'Unds'ID{}(\"" id "\")"
#define FRONTEND "org'Stop'kframework'Stop'attributes'Stop'"

/* clang-format off */
static const char definition[] =
    "[] // a comment with ] and \"\n"
    "module M axiom{} \\rewrites{S{}} (a{}(), b{}()) [" ID("1") ", priority{}(\"40\")]\n"
    "  symbol f{}() : S{} [format{}(\"]\\\"\")] /* axiom ] */\n"
    "  axiom{R} \\top{R}() [functional{}()]\n"
    "  axiom{R} \\implies{R}(\\top{R}(), \\equals{S{}, R}(Lbl'UndsPlus'Int'Unds'{}(VarX : S{}), b{}()))\n"
    "    [" ID("2") ", label{}(\"LIB.plus\"), concrete{}(VarX:S{},VarY:S{}), simplification{}(\"\"),\n"
    "     " FRONTEND "Location{}(\"Location(7,8,9,10)\"),\n"
    "     " FRONTEND "Source{}(\"Source(/caf\\xe9 (2)/a.k)\")]\n"
    "  axiom{R} \\equals{S{},R}(Lblg{}(), b{}()) [" ID("3") "]\n"
    "  axiom{R} \\equals{S{},R}(Lblh{}(), b{}()) [" ID("4") ", macro{}()]\n"
    "  claim{} \\top{S{}}() [" ID("5") "]\n"
    "endmodule []\n";
/* clang-format on */

static bool describe(void *self, const kp_defined_rule *rule) {
    const kp_text texts[] = {rule->id,   rule->kind, rule->label,     rule->module,
                             rule->head, rule->file, rule->attributes};
    for (size_t i = 0; i < KP_COUNT(texts); i++) {
        kp_buffer_add(self, texts[i]);
        kp_buffer_add_byte(self, '|');
    }
    kp_buffer_printf(self, "%u:%u-%u\n", rule->line, rule->column, rule->end_line);
    return true;
}

/* The rules, or the error. */
static void expect_read(kp_text text, size_t chunk, const char *expected) {
    kp_buffer out = {0};
    kp_error error = {0};
    kp_sentences sentences = {.name = "d", .callback = describe, .self = &out, .error = &error};
    bool ok = true;
    for (; ok && text.size > 0; text = kp_text_from(text, chunk)) {
        ok = kp_sentences_feed(&sentences,
                               (kp_text){text.at, chunk < text.size ? chunk : text.size});
    }
    ok = ok && kp_sentences_finish(&sentences);
    assert_text(ok ? kp_buffer_text(&out) : kp_text_of(error.message), expected);
    kp_sentences_free(&sentences);
    kp_buffer_free(&out);
}

static void rules_are_read_in_chunks_of_any_size(void **state) {
    (void)state;
    for (size_t chunk = 1; chunk < 2000; chunk *= 3) {
        expect_read(KP_TEXT(definition), chunk,
                    "1|rewrite|||||priority(40)|0:0-0\n"
                    "2|simplification|LIB.plus|LIB|_+Int_|/caf\xC3\xA9 (2)/a.k|"
                    "concrete(X, Y), simplification|7:8-9\n"
                    "3|function|||g|||0:0-0\n");
    }
}

static bool describe_text(void *self, const kp_defined_rule *rule) {
    const kp_text texts[] = {rule->title, rule->partial, rule->sides[KP_SIDE_RIGHT],
                             rule->sides[KP_SIDE_CONDITION]};
    for (size_t i = 0; i < KP_COUNT(texts); i++) {
        kp_buffer_add(self, texts[i]);
        kp_buffer_add_byte(self, '|');
    }
    return true;
}

static void expect_text(const char *pattern, const char *expected) {
    kp_buffer text = {0};
    kp_buffer out = {0};
    kp_error error = {0};
    kp_buffer_printf(&text,
                     "[] module M symbol Lblf{}(S{}) : S{} [function{}()]"
                     " hooked-symbol Lblh{}(S{}) : S{} [function{}(), hook{}(\"H.h\")]"
                     " symbol Lbli{}() : S{} [function{}(), initializer{}()]"
                     " symbol Lblt{}() : S{} [function{}(), total{}()]"
                     " axiom{} %s [" ID("1") "] endmodule []",
                     pattern);
    kp_sentences sentences = {
        .name = "d", .callback = describe_text, .self = &out, .error = &error};
    assert_true(kp_sentences_feed(&sentences, kp_buffer_text(&text)));
    assert_text(kp_buffer_text(&out), expected);
    kp_sentences_free(&sentences);
    kp_buffer_free(&text);
    kp_buffer_free(&out);
}

#define CELL(name, content) "Lbl'-LT-'" name "'-GT-'{}(" content ")"
#define ITEM(item, rest) "kseq{}(inj{S{},K{}}(" item ")," rest ")"
#define REWRITE(left)                                                                              \
    "\\rewrites{S{}}(\\and{S{}}(" left ",\\top{S{}}()),\\and{S{}}(b{}(),\\top{S{}}()))"
#define HOLDS(condition) "\\equals{B{},R}(" condition ",\\dv{B{}}(\"true\"))"

static void a_rewrite_is_called_after_what_it_takes(void **state) {
    (void)state;
    expect_text(
        REWRITE(CELL(
            "k", ITEM("Lbl'Hash'go'UndsUndsUnds'M'Unds'Op'Unds'Int'Unds'Int{}(VarX:S{},VarY:S{})",
                      "VarK:K{}"))),
        "#go||b{}()||");
    expect_text(
        REWRITE(CELL("k", ITEM("VarG:S{}",
                               ITEM("Lbla{}()", ITEM("Lblc{}(VarX:S{},Lbla{}())", "dotk{}()"))))),
        "a ~> c(_,a)||b{}()||");
    expect_text(REWRITE(CELL("k", ITEM("VarV:S{}", ITEM("Lbl'Hash'freezer'UndsPlusUndsUnds'M'Unds'"
                                                        "Exp'Unds'Exp'Unds'Exp1'Unds'{}(VarX:S{})",
                                                        "VarK:K{}")))),
                "#freezer_+_||b{}()||");
    expect_text(REWRITE(CELL("k", ITEM("VarOP:S{}", "VarK:K{}"))), "OP||b{}()||");
    expect_text(REWRITE(CELL("top", CELL("pc", "VarP:S{}") "," CELL("mode", "Lblon{}()"))),
                "<mode> on </mode>||b{}()||");
    /* The order of older releases. */
    expect_text("\\rewrites{S{}}(\\and{S{}}(" HOLDS("p{}()") "," CELL(
                    "k", "Lblh{}(VarX:S{})") "),\\and{S{}}(\\top{S{}}(),Lbli{}()))",
                "h(_)|h\t left hooked\ni\t right generated\n|Lbli{}()|p{}()|");
}

static void a_function_has_its_arguments_put_back(void **state) {
    (void)state;
    expect_text(
        "\\implies{R}(\\and{R}(\\not{R}(" HOLDS("q{}()") "),\\and{R}(" HOLDS(
            "p{}()") ",\\and{R}(\\in{S{},R}(X0:S{},Lblh{}(VarX:S{})),\\top{R}()))),"
                     "\\equals{S{},R}(Lblf{}(X0:S{}),\\and{S{}}(Lblf{}(Lblt{}()),\\top{S{}}())))",
        "f(h(_))|h\t left hooked\nf\t right\n|Lblf{}(Lblt{}())|p{}()|");
}

static void a_line_is_in_the_module_that_encloses_it(void **state) {
    (void)state;
    kp_modules modules = {0};
    const kp_text file = KP_TEXT("a.k");
    assert_true(kp_modules_mark(&modules, file, 30, KP_TEXT("B")));
    assert_true(kp_modules_mark(&modules, file, 20, KP_TEXT("A")));
    assert_true(kp_modules_mark(&modules, file, 10, KP_TEXT("A")));
    assert_true(kp_modules_mark(&modules, KP_TEXT("b.k"), 50, KP_TEXT("B")));
    assert_text(kp_modules_find(&modules, file, 15), "A");
    for (uint32_t line = 5; line < 60; line += 20) {
        assert_text(kp_modules_find(&modules, file, line), "");
    }
    kp_modules_free(&modules);
}

static void bad_definitions_are_explained(void **state) {
    (void)state;
    expect_read((kp_text){definition, sizeof definition - 8}, 99,
                "d:12: the definition is cut short after this line");
    expect_read(KP_TEXT("[]\nmodule M sort S{} []\naxiom{} f{}( [" ID("1") "]"), 99,
                "d:3: this axiom is not valid Kore");
    expect_read(KP_TEXT("{\"context\":[\"proxy\"]}"), 99,
                "d: not a Kore definition; give the definition.kore that kompile wrote, or the "
                "folder that holds it");
}

static void a_folder_stands_for_its_definition(void **state) {
    (void)state;
    kp_buffer out = {0};
    kp_error error = {0};
    assert_true(kp_definition_read("examples/tally/before", describe, &out, &error));
    assert_non_null(strstr(out.at, "|simplification|TALLY-LEMMAS.fee-unfold|TALLY-LEMMAS|fee(_)|"
                                   "tally.k|concrete(X), simplification|102:"));
    assert_false(kp_definition_read("examples", describe, &out, &error));
    assert_non_null(strstr(error.message, "no definition.kore in this folder"));
    kp_buffer_free(&out);
}

static void a_named_definition_is_found_beside_the_log(void **state) {
    (void)state;
    kp_buffer found = {0};
    assert_true(kp_definition_locate(KP_TEXT("definition.kore"), "examples/tally/after/x", &found));
    assert_text(kp_buffer_text(&found), "examples/tally/after/definition.kore");
    assert_true(
        kp_definition_locate(KP_TEXT("examples/tally/after/definition.kore"), NULL, &found));
    assert_false(kp_definition_locate(KP_TEXT("definition.kore"), "examples/x", &found));
    assert_false(kp_definition_locate(KP_TEXT("/dev/null"), NULL, &found));
    kp_buffer_free(&found);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_are_read_in_chunks_of_any_size),
        cmocka_unit_test(a_rewrite_is_called_after_what_it_takes),
        cmocka_unit_test(a_function_has_its_arguments_put_back),
        cmocka_unit_test(a_line_is_in_the_module_that_encloses_it),
        cmocka_unit_test(bad_definitions_are_explained),
        cmocka_unit_test(a_folder_stands_for_its_definition),
        cmocka_unit_test(a_named_definition_is_found_beside_the_log)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
