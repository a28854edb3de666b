#include "base/json.h"

enum { REPLACEMENT = 0xFFFD };

static kp_text skip_space(kp_text text) {
    while (text.size > 0 && (unsigned char)text.at[0] <= ' ') {
        text = kp_text_from(text, 1);
    }
    return text;
}

/* Takes one of `marks`, after any white space. */
static bool take_mark(kp_text *text, const char *marks) {
    kp_text rest = skip_space(*text);
    if (rest.size == 0 || !strchr(marks, rest.at[0])) {
        return false;
    }
    *text = kp_text_from(rest, 1);
    return true;
}

/* From a string's opening quote to just past its closing one; NULL if it is cut. */
static const char *skip_string(const char *at, const char *end) {
    for (at++; at < end; at++) {
        if (*at == '"') {
            return at + 1;
        }
        at += *at == '\\' && at + 1 < end;
    }
    return NULL;
}

static const char *skip_container(const char *at, const char *end) {
    size_t depth = 0;
    while (at && at < end) {
        if (*at == '"') {
            at = skip_string(at, end);
            continue;
        }
        char mark = *at++;
        if (mark == '{' || mark == '[') {
            depth++;
        } else if ((mark == '}' || mark == ']') && --depth == 0) {
            return at;
        }
    }
    return NULL;
}

bool kp_json_take_value(kp_text *text, kp_text *value) {
    kp_text rest = skip_space(*text);
    if (rest.size == 0) {
        return false;
    }
    const char *end = rest.at + rest.size;
    const char *after = rest.at;
    if (*after == '"') {
        after = skip_string(after, end);
    } else if (*after == '{' || *after == '[') {
        after = skip_container(after, end);
    } else {
        while (after < end && (unsigned char)*after > ' ' && !strchr(",:]}", *after)) {
            after++;
        }
    }
    if (!after || after == rest.at) {
        return false;
    }
    *value = kp_text_between(rest.at, after);
    *text = kp_text_between(after, end);
    return true;
}

bool kp_json_next_member(kp_text *rest, kp_text *key, kp_text *value) {
    kp_text quoted = KP_NO_TEXT;
    if (!take_mark(rest, "{,") || !kp_json_take_value(rest, &quoted) || quoted.at[0] != '"') {
        return false;
    }
    *key = kp_json_string_body(quoted);
    return take_mark(rest, ":") && kp_json_take_value(rest, value);
}

bool kp_json_next_element(kp_text *rest, kp_text *value) {
    return take_mark(rest, "[,") && kp_json_take_value(rest, value);
}

kp_text kp_json_member(kp_text object, kp_text key) {
    kp_text name = KP_NO_TEXT;
    kp_text value = KP_NO_TEXT;
    while (kp_json_next_member(&object, &name, &value)) {
        if (kp_text_equal(name, key)) {
            return value;
        }
    }
    return KP_NO_TEXT;
}

kp_text kp_json_string_body(kp_text value) {
    return value.size >= 2 && value.at[0] == '"' ? (kp_text){value.at + 1, value.size - 2}
                                                 : KP_NO_TEXT;
}

/* Takes "\uXXXX". */
static bool take_code_unit(kp_text *text, uint32_t *unit) {
    if (text->size < 6 || !kp_text_starts(*text, KP_TEXT("\\u"))) {
        return false;
    }
    *unit = 0;
    for (size_t i = 2; i < 6; i++) {
        char digit = text->at[i];
        char letter = (char)(digit | 0x20);
        if (digit >= '0' && digit <= '9') {
            *unit = *unit << 4 | (uint32_t)(digit - '0');
        } else if (letter >= 'a' && letter <= 'f') {
            *unit = *unit << 4 | (uint32_t)(letter - 'a' + 10);
        } else {
            return false;
        }
    }
    *text = kp_text_from(*text, 6);
    return true;
}

static void take_escape(kp_buffer *out, kp_text *body) {
    static const char letters[] = "bfnrt";
    uint32_t code = 0;
    if (take_code_unit(body, &code)) {
        kp_text after = *body;
        uint32_t low = 0;
        if (code >> 10 == 0x36 && take_code_unit(&after, &low) && low >> 10 == 0x37) {
            code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
            *body = after;
        }
        kp_buffer_add_character(out, code >> 11 == 0x1B ? REPLACEMENT : code);
        return;
    }
    if (body->size >= 2) {
        const char *letter = memchr(letters, body->at[1], sizeof letters - 1);
        kp_buffer_add(out, (kp_text){letter ? &"\b\f\n\r\t"[letter - letters] : body->at + 1, 1});
    }
    *body = kp_text_from(*body, 2);
}

void kp_json_unescape(kp_buffer *out, kp_text body) {
    while (body.size > 0) {
        const char *escape = memchr(body.at, '\\', body.size);
        kp_text plain = escape ? kp_text_between(body.at, escape) : body;
        kp_buffer_add(out, plain);
        body = kp_text_from(body, plain.size);
        if (escape) {
            take_escape(out, &body);
        }
    }
}

/* The bytes at the start that stand for themselves. */
static size_t count_plain(kp_text text) {
    size_t count = 0;
    while (count < text.size && text.at[count] >= ' ' && text.at[count] <= '~' &&
           text.at[count] != '"' && text.at[count] != '\\') {
        count++;
    }
    return count;
}

void kp_json_quote(kp_buffer *out, kp_text text) {
    kp_buffer_add_byte(out, '"');
    while (text.size > 0) {
        size_t plain = count_plain(text);
        size_t size = plain > 0 ? plain : kp_text_character_size(text);
        unsigned char first = (unsigned char)text.at[0];
        if (size == 0) {
            kp_buffer_add_character(out, REPLACEMENT);
        } else if (first == '\n') {
            kp_buffer_add(out, KP_TEXT("\\u000a")); /* as below, but a stack has many */
        } else if (first < ' ' || first == 0x7F) {
            kp_buffer_printf(out, "\\u%04x", first);
        } else {
            if (first == '"' || first == '\\') {
                kp_buffer_add_byte(out, '\\');
            }
            kp_buffer_add(out, (kp_text){text.at, size});
        }
        text = kp_text_from(text, size > 0 ? size : 1);
    }
    kp_buffer_add_byte(out, '"');
}
