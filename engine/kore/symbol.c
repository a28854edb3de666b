/* A Kore name has only letters, digits, dashes and apostrophes, so K writes every other character
 * as a code between apostrophes. To make labels unique it also appends the module and the sorts,
 * with the same underscore that stands for a hole. Where the suffix starts is therefore worked out
 * from the end, by counting holes against sorts. */
#include "kore/symbol.h"

#include "base/json.h"

enum { CODE_SIZE = 4 };

/* Between apostrophes, each four letters stand for one of `marks`, or for a UTF-16 unit in hex. */
static const char codes[] = "UndsLParRParComm-LT--GT-HashSpceBangQuotDolrPercAnd-AposStarPlusStop"
                            "SlshColnSClnEqlsQues-AT-LSqBRSqBBashXor-BQuoLBraPipeRBraTild";
static const char marks[] = "_(),<># !\"$%&'*+./:;=?@[]\\^`{|}~";

static void add_code(kp_buffer *out, const char *code) {
    for (size_t i = 0; i + 1 < sizeof marks; i++) {
        if (memcmp(codes + i * CODE_SIZE, code, CODE_SIZE) == 0) {
            kp_buffer_add_byte(out, marks[i]);
            return;
        }
    }
    char escape[] = "\\uXXXX";
    memcpy(escape + 2, code, CODE_SIZE);
    if (strspn(escape + 2, "0123456789abcdefABCDEF") == CODE_SIZE) {
        kp_json_unescape(out, KP_TEXT(escape));
    } else {
        kp_buffer_add(out, (kp_text){code, CODE_SIZE});
    }
}

static void add_decoded(kp_buffer *out, kp_text name) {
    bool coded = false;
    for (size_t i = 0; i < name.size; i++) {
        if (name.at[i] == '\'') {
            coded = !coded;
        } else if (coded && i + CODE_SIZE <= name.size) {
            add_code(out, name.at + i);
            i += CODE_SIZE - 1;
        } else {
            kp_buffer_add_byte(out, name.at[i]);
        }
    }
}

void kp_symbol_unmangle(kp_buffer *out, kp_text name) {
    if (kp_text_starts(name, KP_TEXT("Lbl")) && name.size > 3) {
        add_decoded(out, kp_text_from(name, 3));
    } else {
        kp_buffer_add(out, name);
    }
}

void kp_frame_unmangle(kp_buffer *out, kp_text name) {
    const char *colon = kp_text_find(name, KP_TEXT(":Lbl"));
    size_t start = colon ? (size_t)(colon + 1 - name.at) : 0;
    kp_buffer_add(out, kp_text_first(name, start));
    kp_symbol_unmangle(out, kp_text_from(name, start));
}

void kp_variable_unmangle(kp_buffer *out, kp_text name) {
    static const char *const prefixes[] = {"@",    "Rule#",  "Eq#",      "Ex#",
                                           "Rule", "Config", "Equation", "@"};
    kp_text rest = name;
    for (size_t i = 0; i < KP_COUNT(prefixes); i++) {
        kp_take_literal(&rest, kp_text_of(prefixes[i]));
    }
    if (!kp_text_starts(rest, KP_TEXT("Var")) || rest.size == 3) {
        kp_buffer_add(out, name);
        return;
    }
    if (memchr(name.at, '@', name.size - rest.size)) {
        kp_buffer_add_byte(out, '@');
    }
    rest = kp_text_from(rest, 3);
    /* Text logs have decoded the name already, and X' is a fine K variable. */
    const char *quote = memchr(rest.at, '\'', rest.size);
    if (quote && rest.at + rest.size - quote > CODE_SIZE + 1) {
        add_decoded(out, rest);
    } else {
        kp_buffer_add(out, rest);
    }
}

static bool is_module(kp_text word) {
    for (size_t i = 0; i < word.size; i++) {
        char c = word.at[i];
        if (!(c >= 'A' && c <= 'Z') && !(i > 0 && (c == '-' || (c >= '0' && c <= '9')))) {
            return false;
        }
    }
    return word.size > 0;
}

static bool is_sort(kp_text word) {
    return kp_text_equal(word, KP_TEXT("K")) ||
           (word.size > 0 && word.at[0] >= 'A' && word.at[0] <= 'Z' && !is_module(word));
}

static size_t count_underscores(kp_text text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++) {
        count += text.at[i] == '_';
    }
    return count;
}

/* The suffix is _MODULE_Result_Argument..., with a sort for each hole before it. */
kp_text kp_symbol_syntax(kp_text label) {
    size_t holes = count_underscores(label);
    size_t sorts = 0;
    kp_text syntax = label;
    kp_text later = KP_NO_TEXT;
    size_t end = label.size;
    for (size_t i = label.size; i-- > 1;) {
        if (label.at[i] != '_') {
            continue;
        }
        kp_text word = kp_text_between(label.at + i + 1, label.at + end);
        holes--;
        if (holes + 1 >= sorts && is_module(word) && is_sort(later)) {
            syntax.size = i;
        }
        if (!is_sort(word) && !is_module(word)) {
            break;
        }
        later = word;
        end = i;
        sorts++;
    }
    return syntax;
}

void kp_symbol_name(kp_buffer *out, kp_text name) {
    size_t start = out->size;
    kp_symbol_unmangle(out, kp_text_equal(name, KP_TEXT("dotk")) ? KP_TEXT(".K") : name);
    kp_text syntax = kp_symbol_syntax(kp_text_from(kp_buffer_text(out), start));
    if (count_underscores(syntax) < syntax.size) {
        kp_buffer_truncate(out, start + syntax.size);
    }
}

bool kp_symbol_is_cell(kp_text name) {
    kp_text inner = KP_NO_TEXT;
    if (kp_text_starts(name, KP_TEXT("Lbl'-LT-'")) && kp_text_ends(name, KP_TEXT("'-GT-'"))) {
        inner = kp_text_from(name, 9);
    } else if (kp_text_starts(name, KP_TEXT("<")) && kp_text_ends(name, KP_TEXT(">"))) {
        inner = kp_text_from(name, 1);
    }
    int first = inner.size > 1 ? inner.at[0] | ' ' : 0;
    return first >= 'a' && first <= 'z';
}
