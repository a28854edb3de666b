/* What the host shares with its bindings. */
#ifndef KP_SCRIPT_STATE_H
#define KP_SCRIPT_STATE_H

#include <lauxlib.h>
#include <lua.h>

#include "base/assets.h"
#include "script/host.h"

enum {
    KP_MOST_LINE_WORDS = 8,
    KP_DEEPEST_JSON = 20000,         /* cjson recurses, and this fits a thread's usual stack */
    KP_INSTRUCTIONS_AT_A_TIME = 100, /* between two calls of the count hook */
    KP_BYTES_AN_INSTRUCTION = 256    /* that are allocated, or read by a library call */
};

/* What lua_error takes for a memory error. */
#define KP_LUA_NO_MEMORY "not enough memory"
#define KP_BUDGET_SPENT "the scripts have used up their"

typedef enum kp_trigger { KP_ON_END, KP_ON_START, KP_ON_LINE } kp_trigger;

typedef struct kp_subscription {
    kp_trigger event;
    int callback; /* in the registry */
    kp_selector selector;
    uint32_t words[KP_MOST_LINE_WORDS]; /* that a line's context must all have */
    size_t word_count;
    kp_text contains; /* that its message must have */
} kp_subscription;

struct kp_host {
    lua_State *L;
    kp_profile *profile;
    kp_tallies *tallies;
    kp_host_limits limits;
    size_t memory_used;
    bool hit_cap, out_of_memory, out_of_instructions;
    double instructions_used;
    kp_subscription *subscriptions;
    size_t subscription_count, subscription_capacity;
    bool listening;
    const void **chain; /* what the current callback's handles stand for; see handles.c */
    size_t chain_count, chain_capacity;
    uintptr_t first_handle;
};

/* The stack's first slot always holds the handler of errors, so a callback costs no look-up. */
enum { KP_SLOT_HANDLER = 1 };

static inline kp_host *kp_host_of(lua_State *L) {
    return *(kp_host **)lua_getextraspace(L);
}

static inline void kp_lua_push_text(lua_State *L, kp_text text) {
    lua_pushlstring(L, text.at ? text.at : "", text.size);
}

static inline kp_text kp_lua_check_text(lua_State *L, int index) {
    kp_text text = KP_NO_TEXT;
    text.at = luaL_checklstring(L, index, &text.size);
    return text;
}

/* Each sets a field of the table on top of the stack. */
static inline void kp_lua_set_integer(lua_State *L, const char *name, int64_t integer) {
    lua_pushinteger(L, integer);
    lua_setfield(L, -2, name);
}

static inline void kp_lua_set_number(lua_State *L, const char *name, double number) {
    lua_pushnumber(L, number);
    lua_setfield(L, -2, name);
}

static inline void kp_lua_set_flag(lua_State *L, const char *name, bool flag) {
    lua_pushboolean(L, flag);
    lua_setfield(L, -2, name);
}

/* An empty text stays nil. */
static inline void kp_lua_set_text(lua_State *L, const char *name, kp_text text) {
    if (text.size > 0) {
        kp_lua_push_text(L, text);
        lua_setfield(L, -2, name);
    }
}

/* Turns the error on top of the stack into the profile's, and returns false. `file` and `line` say
 * where in the log it happened; `line` may be 0. */
bool kp_host_fail(kp_host *host, int status, kp_text file, uint64_t line);

/* Raises a failure of the engine's as a Lua error. */
int kp_lua_raise(lua_State *L, const kp_error *error);
int kp_lua_raise_memory(lua_State *L);

/* Raises "COMPLAINT 'NAME'", and suggests the nearest of the known names. */
int kp_lua_refuse_name(lua_State *L, const char *complaint, const char *name,
                       const char *const *known, size_t count);

/* bind_values.c */
void kp_lua_open_rules(lua_State *L);
void kp_lua_push_value(lua_State *L, const kp_value *value);

/* The value's text lives as long as the Lua value. */
kp_value kp_lua_to_value(lua_State *L, int index);
void kp_lua_push_message(lua_State *L, kp_message message);

/* limits.c. Those that take a Lua state raise an error past the limit. */
void *kp_host_allocate(void *self, void *block, size_t old_size, size_t size);
void kp_host_start_budget(kp_host *host);
void kp_lua_spend(lua_State *L, double instructions);

/* Checks that there is room for these bytes, or for this term's tree, for the length of a call. */
void kp_lua_afford(lua_State *L, size_t bytes);
void kp_lua_afford_term(lua_State *L, kp_message term);

/* Counts a change in what the engine holds for scripts. It counts even where it raises. */
void kp_lua_hold(lua_State *L, size_t before, size_t now);

/* handles.c. Lending pushes the handle of the line or, if that is NULL, of the span. */
void kp_lua_open_handles(lua_State *L);
void kp_host_lend(kp_host *host, const kp_line *line, const kprof_span *span);
void kp_host_take_back(kp_host *host);
const kprof_span *kp_lua_check_span(lua_State *L, int index);
const kp_line *kp_lua_check_line(lua_State *L, int index);

/* Pushes the span that a line or span lies in, or nil. */
void kp_lua_push_enclosing(lua_State *L, int index);

static inline bool kp_lua_is_line(lua_State *L, int index) {
    return (uintptr_t)lua_touserdata(L, index) % 2 == 1;
}

/* bind_span.c and bind_line.c: __index, whose upvalue is the table of a span's fields. */
void kp_lua_push_span_fields(lua_State *L);
int kp_lua_index_span(lua_State *L);
int kp_lua_index_line(lua_State *L);

/* Fills a selector from a table { of = "kind,kind", inside = "kind", { field, value }, ... }. */
void kp_lua_read_selector(lua_State *L, int index, kp_selector *selector);

/* Each adds its functions to the module "kprof.core", which is on top of the stack. */
void kp_lua_add_subscriptions(lua_State *L);
void kp_lua_add_tallies(lua_State *L);
void kp_lua_add_profile(lua_State *L);

int kp_lua_open_render(lua_State *L);
int kp_lua_open_cjson(lua_State *L);
void kp_lua_meter_libraries(lua_State *L);

/* libraries.c: the standard libraries, cjson, and the modules that are compiled in. */
void kp_lua_open_libraries(lua_State *L);

/* Pushes a compiled-in Lua file as a function, and returns 1. */
int kp_lua_load_asset(lua_State *L, const kp_asset *asset);

/* bind_term.c: terms for scripts; docs/terms.md describes their methods. */

/* Pushes a term that owns a copy of the text. It can raise a Lua error. */
void kp_lua_push_term(lua_State *L, kp_message term);

/* kprof.term(text): a term from Kore JSON, or from the way logs print it. */
int kp_lua_new_term(lua_State *L);

/* kprof.watch_cells() */
int kp_lua_new_watch(lua_State *L);

/* False if the value is no term. The text lives as long as the value. */
bool kp_lua_to_term(lua_State *L, int index, kp_message *term);

/* Gives the value on top the metatable `name`, which is made on first use. It is registered only
 * once it is whole, since filling it can run out of memory. */
void kp_lua_set_metatable(lua_State *L, const char *name, const luaL_Reg *metamethods,
                          const luaL_Reg *methods);

#endif
