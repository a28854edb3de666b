/* A term is a copy of its text and nothing else. Each method reads what it needs from that anew,
 * into a scratch value that Lua closes when the call ends, so an error raised on the way leaks
 * nothing. */
#include "script/state.h"

#include "base/json.h"
#include "kore/cells.h"
#include "kore/symbol.h"
#include "kore/tree.h"

#define TERM "kprof.term"
#define SCRATCH "kprof.term.scratch"

enum { DEFAULT_WIDTH = 200 };

typedef struct term_data {
    size_t size;
    kp_message_form form;
    char text[];
} term_data;

/* What one method call allocates. Lua closes it when the call returns or raises. */
typedef struct scratch {
    kp_message term;
    kp_tree tree;
    kp_cells cells;
    kp_buffer text;
} scratch;

static int close_scratch(lua_State *L) {
    scratch *s = luaL_checkudata(L, 1, SCRATCH);
    kp_tree_free(&s->tree);
    kp_cells_free(&s->cells);
    kp_buffer_free(&s->text);
    return 0;
}

void kp_lua_set_metatable(lua_State *L, const char *name, const luaL_Reg *metamethods,
                          const luaL_Reg *methods) {
    if (luaL_getmetatable(L, name) == LUA_TNIL) {
        lua_pop(L, 1);
        lua_newtable(L);
        luaL_setfuncs(L, metamethods, 0);
        lua_newtable(L);
        luaL_setfuncs(L, methods, 0);
        lua_setfield(L, -2, "__index");
        lua_pushstring(L, name);
        lua_setfield(L, -2, "__name");
        lua_pushboolean(L, false);
        lua_setfield(L, -2, "__metatable");
        lua_pushvalue(L, -1);
        lua_setfield(L, LUA_REGISTRYINDEX, name);
    }
    lua_setmetatable(L, -2);
}

static kp_message check_term(lua_State *L) {
    kp_message term = {0};
    luaL_argexpected(L, kp_lua_to_term(L, 1, &term), 1, TERM);
    return term;
}

bool kp_lua_to_term(lua_State *L, int index, kp_message *term) {
    const term_data *data = luaL_testudata(L, index, TERM);
    if (data) {
        *term = (kp_message){{data->text, data->size}, data->form};
    }
    return data != NULL;
}

static scratch *begin(lua_State *L) {
    /* __gc is for a coroutine that dies, and so never closes its variables. */
    static const luaL_Reg metamethods[] = {
        {"__close", close_scratch}, {"__gc", close_scratch}, {NULL, NULL}};
    kp_message term = check_term(L);
    kp_lua_afford_term(L, term);
    scratch *s = lua_newuserdatauv(L, sizeof *s, 0);
    *s = (scratch){.term = term};
    kp_lua_set_metatable(L, SCRATCH, metamethods, &metamethods[2]);
    lua_toclose(L, -1);
    return s;
}

static bool known(lua_State *L, kp_term_status status) {
    if (status == KP_TERM_NO_MEMORY) {
        kp_lua_raise_memory(L);
    }
    return status == KP_TERM_OK;
}

static bool read_tree(lua_State *L, scratch *s) {
    return known(L, kp_tree_read(&s->tree, s->term));
}

/* For what can be said of a term's beginning alone. */
static bool read_even_cut(lua_State *L, scratch *s) {
    kp_term_status status = kp_tree_read(&s->tree, s->term);
    return known(L, status) || status == KP_TERM_CUT;
}

static bool read_cells(lua_State *L, scratch *s) {
    return known(L, kp_cells_read(&s->cells, s->term));
}

static int push_nil(lua_State *L) {
    lua_pushnil(L);
    return 1;
}

/* Pushes the scratch text, and empties it. */
static int push_text(lua_State *L, scratch *s) {
    known(L, s->text.failed ? KP_TERM_NO_MEMORY : KP_TERM_OK);
    lua_pushlstring(L, kp_buffer_text(&s->text).at, s->text.size);
    kp_buffer_truncate(&s->text, 0);
    return 1;
}

static void push_node(lua_State *L, const scratch *s, uint32_t node) {
    kp_lua_push_term(L, (kp_message){s->tree.nodes[node].text, s->term.form});
}

/* Adds `amount` to the count, in the table at `table`, of the key on top of the stack. */
static void add_count(lua_State *L, int table, lua_Integer amount) {
    lua_pushvalue(L, -1);
    lua_pushvalue(L, -1);
    lua_rawget(L, table);
    amount += lua_tointeger(L, -1);
    lua_pop(L, 1);
    lua_pushinteger(L, amount);
    lua_rawset(L, table);
}

static int term_size(lua_State *L) {
    scratch *s = begin(L);
    if (!read_cells(L, s)) {
        return push_nil(L);
    }
    lua_pushinteger(L, s->cells.nodes);
    return 1;
}

static int term_depth(lua_State *L) {
    scratch *s = begin(L);
    if (!read_tree(L, s)) {
        return push_nil(L);
    }
    lua_pushinteger(L, s->tree.nodes[s->tree.root].depth);
    return 1;
}

/* The first cell called `name`, which may come with or without its angle brackets. */
static const kp_cell *find_cell(lua_State *L, scratch *s, const char *name) {
    kp_text wanted = kp_text_of(name[0] == '<' ? name : lua_pushfstring(L, "<%s>", name));
    bool read = known(L, kp_cells_read_until(&s->cells, s->term, wanted));
    size_t count = read ? s->cells.count : 0;
    for (size_t i = 0; i < count; i++) {
        kp_symbol_unmangle(&s->text, s->cells.at[i].name);
        known(L, s->text.failed ? KP_TERM_NO_MEMORY : KP_TERM_OK);
        bool same = kp_text_equal(kp_buffer_text(&s->text), wanted);
        kp_buffer_truncate(&s->text, 0);
        if (same) {
            return &s->cells.at[i];
        }
    }
    return NULL;
}

static int term_head(lua_State *L) {
    const char *name = luaL_optstring(L, 2, NULL);
    scratch *s = begin(L);
    bool found = false;
    if (name) {
        const kp_cell *cell = find_cell(L, s, name);
        found = cell && kp_term_content_head((kp_message){cell->text, s->term.form}, &s->text);
    } else {
        found = kp_term_head(s->term, &s->text);
    }
    return found || s->text.failed ? push_text(L, s) : push_nil(L);
}

static int term_cell(lua_State *L) {
    const char *name = luaL_checkstring(L, 2);
    scratch *s = begin(L);
    const kp_cell *cell = find_cell(L, s, name);
    if (!cell) {
        return push_nil(L);
    }
    s->term.text = cell->text;
    if (!read_tree(L, s)) {
        return push_nil(L);
    }
    const kp_node *node = &s->tree.nodes[s->tree.root];
    push_node(L, s, node->arity == 1 ? node->first : s->tree.root);
    return 1;
}

static int term_cells(lua_State *L) {
    scratch *s = begin(L);
    if (!read_cells(L, s)) {
        return push_nil(L);
    }
    lua_createtable(L, 0, (int)s->cells.count);
    lua_createtable(L, 0, (int)s->cells.count);
    int own = lua_gettop(L);
    for (size_t i = 0; i < s->cells.count; i++) {
        const kp_cell *cell = &s->cells.at[i];
        kp_symbol_unmangle(&s->text, cell->name);
        push_text(L, s);
        add_count(L, own - 1, cell->size);
        add_count(L, own, cell->size - cell->nested);
        lua_pop(L, 1);
    }
    return 2;
}

static int term_show(lua_State *L) {
    lua_Integer width = luaL_optinteger(L, 2, DEFAULT_WIDTH);
    luaL_argcheck(L, width >= 0, 2, "the length cannot be negative");
    scratch *s = begin(L);
    if (!read_even_cut(L, s)) {
        return push_nil(L);
    }
    kp_tree_print(&s->tree, (size_t)width, &s->text);
    return push_text(L, s);
}

static int term_tostring(lua_State *L) {
    lua_settop(L, 1);
    term_show(L);
    if (lua_isnil(L, -1)) {
        lua_pushliteral(L, "(not a term)");
    }
    return 1;
}

static int count_names(lua_State *L, kp_node_kind kind, void (*add_name)(kp_buffer *, kp_text)) {
    scratch *s = begin(L);
    if (!read_tree(L, s)) {
        return push_nil(L);
    }
    lua_newtable(L);
    int counts = lua_gettop(L);
    for (uint32_t at = s->tree.root; at; at = kp_tree_next(&s->tree, at, s->tree.root)) {
        if (s->tree.nodes[at].kind == kind) {
            add_name(&s->text, s->tree.nodes[at].name);
            push_text(L, s);
            add_count(L, counts, 1);
            lua_pop(L, 1);
        }
    }
    return 1;
}

static int term_symbols(lua_State *L) {
    return count_names(L, KP_NODE_SYMBOL, kp_symbol_name);
}

static int term_variables(lua_State *L) {
    return count_names(L, KP_NODE_VARIABLE, kp_variable_unmangle);
}

static int term_parts(lua_State *L) {
    scratch *s = begin(L);
    if (!read_even_cut(L, s)) {
        return push_nil(L);
    }
    lua_newtable(L);
    lua_Integer count = 0;
    const kp_node *nodes = s->tree.nodes;
    for (uint32_t part = nodes[s->tree.root].first; part; part = nodes[part].next) {
        bool pair = nodes[part].kind == KP_NODE_PAIR;
        push_node(L, s, pair ? nodes[part].first : part);
        lua_rawseti(L, -2, ++count);
        if (pair) {
            push_node(L, s, nodes[part].last);
            lua_rawseti(L, -2, ++count);
        }
    }
    return 1;
}

static int term_text(lua_State *L) {
    kp_lua_push_text(L, check_term(L).text);
    return 1;
}

int kp_lua_new_term(lua_State *L) {
    kp_text text = kp_lua_check_text(L, 1);
    /* A printed map starts like an object too, but has no colon after its first key. */
    kp_text rest = text;
    kp_text key = KP_NO_TEXT;
    kp_text value = KP_NO_TEXT;
    bool json = kp_json_next_member(&rest, &key, &value);
    kp_lua_push_term(L, (kp_message){text, json ? KP_MESSAGE_JSON : KP_MESSAGE_PLAIN});
    return 1;
}

void kp_lua_push_term(lua_State *L, kp_message term) {
    static const luaL_Reg metamethods[] = {{"__tostring", term_tostring}, {NULL, NULL}};
    static const luaL_Reg methods[] = {{"size", term_size},
                                       {"depth", term_depth},
                                       {"head", term_head},
                                       {"cell", term_cell},
                                       {"cells", term_cells},
                                       {"show", term_show},
                                       {"symbols", term_symbols},
                                       {"variables", term_variables},
                                       {"parts", term_parts},
                                       {"text", term_text},
                                       {NULL, NULL}};
    luaL_checkstack(L, 4, NULL);
    term_data *data = lua_newuserdatauv(L, sizeof *data + term.text.size, 0);
    data->size = term.text.size;
    data->form = term.form;
    if (term.text.size > 0) {
        memcpy(data->text, term.text.at, term.text.size);
    }
    kp_lua_set_metatable(L, TERM, metamethods, methods);
}
