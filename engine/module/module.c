/* `require "kprof"` for a stock Lua 5.4: runs reports on logs, so that they can be tested. The
 * reports run in the engine's own Lua state, where `require "kprof"` is the scripting library. */
#include <string.h>

#include <kprof/kprof.h>
#include <lauxlib.h>

KPROF_API int luaopen_kprof(lua_State *lua);

enum { OPTIONS = 1 };

static const char ENGINE[] = "kprof.engine";
static const char *const OPTION_NAMES[] = {"script",    "source",     "log", "paths",
                                           "arguments", "definition", NULL};

static int close_engine(lua_State *lua) {
    kprof **engine = luaL_checkudata(lua, 1, ENGINE);
    kprof_free(*engine);
    *engine = NULL;
    return 0;
}

/* The engine is freed when the calling function returns or raises an error. */
static kprof *push_engine(lua_State *lua) {
    kprof **engine = lua_newuserdatauv(lua, sizeof(kprof *), 0);
    *engine = NULL;
    luaL_setmetatable(lua, ENGINE);
    lua_toclose(lua, -1);
    *engine = kprof_new();
    if (!*engine) {
        luaL_error(lua, "out of memory");
    }
    return *engine;
}

static void check(lua_State *lua, const kprof *engine, kprof_status status) {
    if (status != KPROF_OK) {
        lua_pushstring(lua, kprof_error(engine));
        lua_error(lua);
    }
}

static void check_option_names(lua_State *lua) {
    luaL_checktype(lua, OPTIONS, LUA_TTABLE);
    for (lua_pushnil(lua); lua_next(lua, OPTIONS); lua_pop(lua, 2)) {
        const char *name = luaL_tolstring(lua, -2, NULL);
        const char *const *known = OPTION_NAMES;
        while (*known && strcmp(*known, name) != 0) {
            known++;
        }
        if (!*known) {
            luaL_error(lua, "kprof.run has no option '%s'", name);
        }
    }
}

typedef struct texts {
    const char **items;
    size_t *sizes;
    size_t count;
} texts;

static int push_item(lua_State *lua, int value, size_t position) {
    if (lua_istable(lua, value)) {
        return lua_rawgeti(lua, value, (lua_Integer)position + 1);
    }
    lua_pushvalue(lua, value);
    return lua_type(lua, -1);
}

/* An option that is a text or a list of texts. What it points to stays on the stack. */
static texts push_texts(lua_State *lua, const char *name) {
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    int type = lua_getfield(lua, OPTIONS, name);
    int value = lua_gettop(lua);
    texts list = {.count = type == LUA_TTABLE ? (size_t)lua_rawlen(lua, value)
                                              : (size_t)(type != LUA_TNIL)};
    for (size_t i = 0; i < list.count; i++) { /* first, as a list with holes can have any length */
        if (push_item(lua, value, i) != LUA_TSTRING) {
            luaL_error(lua, "kprof.run: '%s' must be a string or a list of strings", name);
        }
        lua_pop(lua, 1);
    }
    list.items = lua_newuserdatauv(lua, list.count * sizeof *list.items, 0);
    list.sizes = lua_newuserdatauv(lua, list.count * sizeof *list.sizes, 0);
    for (size_t i = 0; i < list.count; i++) {
        push_item(lua, value, i);
        list.items[i] = lua_tolstring(lua, -1, &list.sizes[i]);
        lua_pop(lua, 1);
    }
    return list;
}

static void set_up(lua_State *lua, kprof *engine) {
    texts words = push_texts(lua, "arguments");
    check(lua, engine, kprof_set_script_arguments(engine, words.count, words.items));
    texts scripts = push_texts(lua, "script");
    for (size_t i = 0; i < scripts.count; i++) {
        check(lua, engine, kprof_load_script(engine, scripts.items[i]));
    }
    texts sources = push_texts(lua, "source");
    for (size_t i = 0; i < sources.count; i++) {
        check(lua, engine,
              kprof_load_script_text(engine, "source", sources.items[i], sources.sizes[i]));
    }
    if (scripts.count + sources.count == 0) {
        check(lua, engine, kprof_load_script(engine, NULL));
    }
    texts definitions = push_texts(lua, "definition");
    for (size_t i = 0; i < definitions.count; i++) {
        check(lua, engine, kprof_load_definition(engine, definitions.items[i]));
    }
}

static void read_input(lua_State *lua, kprof *engine) {
    texts paths = push_texts(lua, "paths");
    texts lines = push_texts(lua, "log");
    if (paths.count + lines.count == 0) {
        luaL_error(lua, "kprof.run needs 'log' or 'paths'");
    }
    if (paths.count > 0) {
        check(lua, engine, kprof_read(engine, paths.count, paths.items));
    }
    if (lines.count > 0) {
        check(lua, engine, kprof_begin_input(engine, "log"));
    }
    for (size_t i = 0; i < lines.count; i++) {
        check(lua, engine, kprof_feed(engine, lines.items[i], lines.sizes[i]));
        if (lines.sizes[i] > 0 && lines.items[i][lines.sizes[i] - 1] != '\n') {
            check(lua, engine, kprof_feed(engine, "\n", 1));
        }
    }
    check(lua, engine, kprof_finish(engine));
}

static void push_rendered(lua_State *lua, kprof *engine, kprof_format format) {
    const char *text = NULL;
    size_t size = 0;
    check(lua, engine, kprof_render(engine, format, &text, &size));
    lua_pushlstring(lua, text, size);
}

/* cjson has only floats, and a null of its own. Scripts have integers and nil, and so do specs. */
static const char DECODE_TABLES[] =
    "local cjson = require 'cjson'\n"
    "local tables = cjson.decode(...).tables\n"
    "for _, rows in pairs(tables) do\n"
    "  for _, row in ipairs(rows) do\n"
    "    for column, value in pairs(row) do\n"
    "      if value == cjson.null then row[column] = nil end\n"
    "      if math.type(value) then row[column] = math.tointeger(value) or value end\n"
    "    end\n"
    "  end\n"
    "end\n"
    "return tables\n";

static int run(lua_State *lua) {
    check_option_names(lua);
    kprof *engine = push_engine(lua);
    set_up(lua, engine);
    read_input(lua, engine);

    lua_newtable(lua);
    if (luaL_loadbuffer(lua, DECODE_TABLES, sizeof DECODE_TABLES - 1, "=kprof.run") != LUA_OK) {
        return lua_error(lua);
    }
    push_rendered(lua, engine, KPROF_FORMAT_JSON);
    lua_call(lua, 1, 1);
    lua_setfield(lua, -2, "tables");
    push_rendered(lua, engine, KPROF_FORMAT_MARKDOWN);
    lua_setfield(lua, -2, "markdown");
    return 1;
}

static int misplaced_report(lua_State *lua) {
    return luaL_error(lua, "a report runs inside kprof: use `kprof --script FILE LOG`, or "
                           "kprof.run { script = FILE, log = LINES } from Lua");
}

int luaopen_kprof(lua_State *lua) {
    static const luaL_Reg ENGINE_METHODS[] = {
        {"__close", close_engine}, {"__gc", close_engine}, {NULL, NULL}};
    static const luaL_Reg FUNCTIONS[] = {{"run", run}, {"report", misplaced_report}, {NULL, NULL}};
    luaL_newmetatable(lua, ENGINE);
    luaL_setfuncs(lua, ENGINE_METHODS, 0);
    luaL_newlib(lua, FUNCTIONS);
    lua_pushstring(lua, kprof_version());
    lua_setfield(lua, -2, "version");
    return 1;
}
