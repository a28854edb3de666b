/* Lua's matcher cannot be interrupted, and no useful bound on its time follows from a pattern's
 * shape. So under a budget each search is first walked here, trying the same choices in the same
 * order and counting them. Only the count is used: results and errors are always Lua's own.
 *
 * Positions are offsets. A step is a byte of the pattern or subject that is looked at. */
#include "script/search.h"

#include <ctype.h>

/* Lua refuses a pattern before it gets past either. */
enum { MOST_CAPTURES = 32, DEEPEST = 256 };

#define NO_MATCH SIZE_MAX

typedef struct walk {
    kp_search *search;
    struct {
        size_t start, end; /* the end is NO_MATCH while it is open */
        bool position;
    } captures[MOST_CAPTURES];
    size_t capture_count;
} walk;

/* Zero past the end, as for Lua. */
static int byte_at(kp_text text, size_t at) {
    return at < text.size ? (unsigned char)text.at[at] : 0;
}

static int is_zero(int byte) {
    return byte == 0;
}

/* Whether "%" and `letter` stand for this byte. */
static bool escape_has(int letter, int byte) {
    static const char letters[] = "acdglpsuwxz";
    static int (*const tests[])(int) = {isalpha, iscntrl, isdigit, isgraph,  islower, ispunct,
                                        isspace, isupper, isalnum, isxdigit, is_zero};
    const char *known = letter ? strchr(letters, tolower(letter)) : NULL;
    return known ? !tests[known - letters](byte) == !islower(letter) : letter == byte;
}

/* The byte, escape or set that starts at `at`. */
static kp_text class_at(kp_text pattern, size_t at) {
    size_t last = at + (byte_at(pattern, at) == '%');
    if (byte_at(pattern, at) == '[') {
        last += byte_at(pattern, at + 1) == '^' ? 2 : 1;
        do {
            last += byte_at(pattern, last) == '%' ? 2 : 1;
        } while (last < pattern.size && pattern.at[last] != ']');
    }
    return (kp_text){pattern.at + at, (last < pattern.size ? last + 1 : pattern.size) - at};
}

static bool class_has(kp_text class, int byte) {
    int first = byte_at(class, 0);
    if (first != '[') {
        return first == '%' ? escape_has(byte_at(class, 1), byte) : first == '.' || first == byte;
    }
    bool negated = byte_at(class, 1) == '^';
    bool found = false;
    for (size_t i = 1 + negated; i + 1 < class.size && !found; i++) {
        int low = byte_at(class, i);
        if (low == '%') {
            found = escape_has(byte_at(class, ++i), byte);
        } else {
            i += byte_at(class, i + 1) == '-' && i + 3 < class.size ? 2 : 0;
            found = low <= byte && byte <= byte_at(class, i);
        }
    }
    return found != negated;
}

static bool takes(kp_search *search, kp_text class, size_t at) {
    search->steps -= (int64_t) class.size;
    return search->steps >= 0 && at < search->subject.size &&
           class_has(class, byte_at(search->subject, at));
}

static size_t past_text(kp_search *search, kp_text text, size_t at) {
    size_t same = 0;
    while (same < text.size && at + same < search->subject.size &&
           text.at[same] == search->subject.at[at + same]) {
        same++;
    }
    search->steps -= (int64_t)same;
    return same == text.size ? at + same : NO_MATCH;
}

static size_t past_pair(kp_search *search, int open, int close, size_t at) {
    size_t depth = byte_at(search->subject, at) == open;
    while (depth > 0 && ++at < search->subject.size) {
        int byte = byte_at(search->subject, at);
        depth = byte == close ? depth - 1 : depth + (byte == open);
        search->steps--;
        if (depth == 0) {
            return at + 1;
        }
    }
    return NO_MATCH;
}

static size_t past_capture(const walk *w, size_t number, size_t at) {
    if (number >= w->capture_count || w->captures[number].end == NO_MATCH ||
        w->captures[number].position) {
        return NO_MATCH;
    }
    kp_text before = kp_text_first(w->search->subject, w->captures[number].end);
    return past_text(w->search, kp_text_from(before, w->captures[number].start), at);
}

/* NOLINTBEGIN(misc-no-recursion): DEEPEST bounds it. */
static size_t match(walk *w, size_t item, size_t at, int depth);

static size_t match_bracket(walk *w, size_t item, size_t at, int depth) {
    kp_text pattern = w->search->pattern;
    size_t end = NO_MATCH;
    if (pattern.at[item] == '(' && w->capture_count < MOST_CAPTURES) {
        w->captures[w->capture_count].start = at;
        w->captures[w->capture_count].end = byte_at(pattern, item + 1) == ')' ? at : NO_MATCH;
        bool position = w->captures[w->capture_count++].position =
            byte_at(pattern, item + 1) == ')';
        end = match(w, item + 1 + position, at, depth + 1);
        w->capture_count--;
    } else if (pattern.at[item] == ')') {
        size_t open = w->capture_count;
        while (open > 0 && w->captures[open - 1].end != NO_MATCH) {
            open--;
        }
        if (open > 0) {
            w->captures[open - 1].end = at;
            end = match(w, item + 1, at, depth + 1);
            w->captures[open - 1].end = NO_MATCH;
        }
    }
    return end;
}

/* The class has taken the byte at `at`, and `rest` follows its mark, which is "*", "+" or "-". */
static size_t match_repeated(walk *w, kp_text class, size_t rest, size_t at, int depth) {
    int mark = byte_at(w->search->pattern, rest - 1);
    size_t least = at + (mark == '+');
    while (mark != '-' && takes(w->search, class, at)) {
        at++;
    }
    size_t end = match(w, rest, at, depth + 1);
    while (end == NO_MATCH && (mark == '-' ? takes(w->search, class, at++) : at-- > least)) {
        end = match(w, rest, at, depth + 1);
    }
    return end;
}

/* Where the pattern from `item` on ends, if it starts at `at`. */
static size_t match(walk *w, size_t item, size_t at, int depth) {
    kp_search *search = w->search;
    kp_text pattern = search->pattern;
    while (at != NO_MATCH && --search->steps >= 0 && depth < DEEPEST) {
        if (item >= pattern.size) {
            return at;
        }
        int first = byte_at(pattern, item);
        int escaped = first == '%' ? byte_at(pattern, item + 1) : 0;
        if (first == '(' || first == ')') {
            return match_bracket(w, item, at, depth);
        }
        if (first == '$' && item + 1 == pattern.size) {
            return at == search->subject.size ? at : NO_MATCH;
        }
        kp_text class = class_at(pattern, escaped == 'f' ? item += 2 : item);
        item += class.size;
        int mark = byte_at(pattern, item);
        if (escaped == 'b') {
            at = past_pair(search, mark, byte_at(pattern, item + 1), at);
            item += 2;
        } else if (escaped == 'f') {
            search->steps -= (int64_t) class.size;
            bool enters = !class_has(class, byte_at(search->subject, at - 1)) &&
                          class_has(class, byte_at(search->subject, at));
            at = enters ? at : NO_MATCH;
        } else if (isdigit(escaped)) {
            at = past_capture(w, (size_t)(escaped - '1'), at);
        } else if (!takes(search, class, at)) {
            at = mark == '*' || mark == '?' || mark == '-' ? at : NO_MATCH;
            item++;
        } else if (mark == '*' || mark == '+' || mark == '-') {
            return match_repeated(w, class, item + 1, at, depth);
        } else if (mark == '?') {
            size_t end = match(w, ++item, at + 1, depth + 1);
            if (end != NO_MATCH) {
                return end;
            }
        } else {
            at++;
        }
    }
    return NO_MATCH;
}
/* NOLINTEND(misc-no-recursion) */

bool kp_search_next(kp_search *search) {
    walk w = {.search = search};
    size_t last = search->anchored ? search->from : SIZE_MAX;
    for (size_t at = search->from; at <= search->subject.size && at <= last; at++) {
        size_t end = search->plain ? past_text(search, search->pattern, at) : match(&w, 0, at, 0);
        if (--search->steps < 0) {
            return false;
        }
        if (end != NO_MATCH && end + 1 != search->last_end) {
            search->from = end;
            search->last_end = end + 1;
            return true;
        }
    }
    return false;
}
