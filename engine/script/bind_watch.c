/* Follows the cells of a configuration from step to step. It reads a span's term in place and
 * hands Lua only what changed, since configurations are large and few cells change in a step. */
#include <stdlib.h>

#include "base/names.h"
#include "kore/cells.h"
#include "kore/symbol.h"
#include "kore/tree.h"
#include "script/state.h"

#define WATCH "kprof.watch"

typedef struct cell_state {
    int64_t size, own;
    bool present;
} cell_state;

typedef struct watched_cell {
    cell_state now, before;
    size_t first; /* its first place among the cells read last */
} watched_cell;

typedef struct watch {
    kp_cells cells;
    kp_names logged; /* the names as the log has them */
    kp_names names;  /* the same names, unmangled */
    uint32_t *name_of_logged;
    size_t logged_capacity;
    watched_cell *watched; /* by name */
    size_t capacity;
    kp_buffer text;
    size_t held; /* bytes that count against the scripts' cap */
} watch;

static int free_watch(lua_State *L) {
    watch *w = luaL_checkudata(L, 1, WATCH);
    kp_cells_free(&w->cells);
    kp_names_free(&w->logged);
    kp_names_free(&w->names);
    kp_buffer_free(&w->text);
    free(w->name_of_logged);
    free(w->watched);
    kp_lua_hold(L, w->held, 0);
    *w = (watch){0};
    return 0;
}

/* NULL when out of memory. */
static watched_cell *cell_called(watch *w, kp_text logged) {
    uint32_t number = kp_names_find(&w->logged, logged);
    if (number == KP_ABSENT) {
        kp_buffer_truncate(&w->text, 0);
        kp_symbol_unmangle(&w->text, logged);
        if (w->text.failed || !KP_GROW(&w->watched, &w->capacity, w->names.count + 1) ||
            !KP_GROW(&w->name_of_logged, &w->logged_capacity, w->logged.count + 1)) {
            return NULL;
        }
        uint32_t name = kp_names_intern(&w->names, kp_buffer_text(&w->text));
        number = name == KP_ABSENT ? KP_ABSENT : kp_names_intern(&w->logged, logged);
        if (number == KP_ABSENT) {
            return NULL;
        }
        w->name_of_logged[number] = name;
    }
    return &w->watched[w->name_of_logged[number]];
}

static bool add_up(watch *w) {
    for (size_t i = 0; i < w->names.count; i++) {
        w->watched[i] = (watched_cell){.before = w->watched[i].now};
    }
    for (size_t i = 0; i < w->cells.count; i++) {
        const kp_cell *cell = &w->cells.at[i];
        watched_cell *sum = cell_called(w, cell->name);
        if (!sum) {
            return false;
        }
        sum->first = sum->now.present ? sum->first : i;
        sum->now = (cell_state){sum->now.size + cell->size,
                                sum->now.own + cell->size - cell->nested, true};
    }
    return true;
}

static void push_changes(lua_State *L, const watch *w) {
    lua_newtable(L);
    lua_Integer count = 0;
    for (uint32_t i = 0; i < w->names.count; i++) {
        cell_state now = w->watched[i].now;
        cell_state before = w->watched[i].before;
        if (now.present && (!before.present || now.size != before.size || now.own != before.own)) {
            lua_createtable(L, 0, 8);
            kp_lua_set_text(L, "cell", kp_names_text(&w->names, i));
            kp_lua_set_integer(L, "size", now.size);
            kp_lua_set_integer(L, "growth", before.present ? now.own - before.own : 0);
            lua_rawseti(L, -2, ++count);
        }
    }
}

static void push_head(lua_State *L, watch *w, kp_text cell, kp_message_form form) {
    uint32_t name = kp_names_find(&w->names, cell);
    kp_buffer_truncate(&w->text, 0);
    if (name != KP_ABSENT && w->watched[name].now.present &&
        kp_term_content_head((kp_message){w->cells.at[w->watched[name].first].text, form},
                             &w->text)) {
        kp_lua_push_text(L, kp_buffer_text(&w->text));
    } else {
        lua_pushnil(L);
    }
    if (w->text.failed) {
        kp_lua_raise_memory(L);
    }
}

static void count_memory(lua_State *L, watch *w) {
    enum { FOR_A_NAME = 128 }; /* about what its two lists and indexes take */
    size_t before = w->held;
    w->held = w->cells.capacity * sizeof(kp_cell) + w->capacity * sizeof(watched_cell) +
              w->logged.count * FOR_A_NAME + w->logged.bytes + w->names.bytes + w->text.capacity;
    kp_lua_hold(L, before, w->held);
}

/* watch:update(span or term, cell...): changes, size, head... */
static int update(lua_State *L) {
    watch *w = luaL_checkudata(L, 1, WATCH);
    int arguments = lua_gettop(L);
    kp_message term = {0};
    if (!kp_lua_to_term(L, 2, &term)) {
        term = kp_lua_check_span(L, 2)->term;
    }
    kp_lua_afford_term(L, term);
    kp_term_status status = term.text.size > 0 ? kp_cells_read(&w->cells, term) : KP_TERM_UNKNOWN;
    if (status == KP_TERM_NO_MEMORY || (status == KP_TERM_OK && !add_up(w))) {
        return kp_lua_raise_memory(L);
    }
    count_memory(L, w);
    if (status == KP_TERM_UNKNOWN) {
        return 0;
    }
    luaL_checkstack(L, arguments + 4, NULL);
    push_changes(L, w);
    lua_pushinteger(L, w->cells.nodes);
    for (int i = 3; i <= arguments; i++) {
        push_head(L, w, kp_lua_check_text(L, i), term.form);
    }
    return arguments;
}

static int forget(lua_State *L) {
    watch *w = luaL_checkudata(L, 1, WATCH);
    for (size_t i = 0; i < w->names.count; i++) {
        w->watched[i].now = (cell_state){0};
    }
    return 0;
}

int kp_lua_new_watch(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__gc", free_watch}, {NULL, NULL}};
    static const luaL_Reg methods[] = {{"update", update}, {"forget", forget}, {NULL, NULL}};
    *(watch *)lua_newuserdatauv(L, sizeof(watch), 0) = (watch){0};
    kp_lua_set_metatable(L, WATCH, metamethods, methods);
    return 1;
}
