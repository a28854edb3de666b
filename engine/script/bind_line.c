/* Single lines for scripts. */
#include "script/state.h"

/* As in a JSON log: a word, or a table with one key. */
static void push_entry(lua_State *L, kp_entry entry) {
    kp_lexicon *lexicon = &kp_host_of(L)->profile->lexicon;
    if (entry.value == KP_NO_VALUE) {
        kp_lua_push_text(L, kp_lexicon_text(lexicon, entry.word));
        return;
    }
    lua_createtable(L, 0, 1);
    kp_lua_push_text(L, kp_lexicon_text(lexicon, entry.word));
    if (entry.word == KP_WORD_TERM) {
        kp_lua_push_text(L, kp_term_digits(entry.value, (char[KP_SHORT_ID]){0}));
    } else {
        kp_lua_push_text(L, kp_lexicon_text(lexicon, entry.value));
    }
    lua_rawset(L, -3);
}

static void push_context(lua_State *L, const kp_record *record) {
    lua_createtable(L, (int)record->depth, 0);
    for (size_t i = 0; i < record->depth; i++) {
        push_entry(L, record->context[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

int kp_lua_index_line(lua_State *L) {
    enum { NUMBER, FILE_NAME, REQUEST, STAMP, BYTES, CONTEXT, MESSAGE, TEXT, TERM, SPAN };
    static const char *const fields[] = {"number",  "file", "request", "stamp", "bytes", "context",
                                         "message", "text", "term",    "span",  NULL};
    const kp_line *line = kp_lua_check_line(L, 1);
    const kp_record *record = line->record;
    kp_value value = {.type = KP_VALUE_INTEGER};
    switch (luaL_checkoption(L, 2, NULL, fields)) {
    case NUMBER: value.as.integer = (int64_t)record->line; break;
    case BYTES: value.as.integer = record->bytes; break;
    case STAMP:
        value.as.integer = record->stamp;
        value.type = record->stamp == KP_NO_STAMP ? KP_VALUE_NIL : KP_VALUE_INTEGER;
        break;
    case FILE_NAME: value = (kp_value){.type = KP_VALUE_TEXT, .as.text = line->origin->file}; break;
    case REQUEST:
        value = (kp_value){.type = line->span ? KP_VALUE_TEXT : KP_VALUE_NIL,
                           .as.text = line->origin->request};
        break;
    case TEXT: value = kp_message_value(kp_host_of(L)->profile, record->message); break;
    case CONTEXT: push_context(L, record); return 1;
    case MESSAGE: kp_lua_push_message(L, record->message); return 1;
    case TERM: kp_lua_push_term(L, record->message); return 1;
    default: kp_lua_push_enclosing(L, 1); return 1;
    }
    kp_lua_push_value(L, &value);
    return 1;
}
