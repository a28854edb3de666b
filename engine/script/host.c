#include "script/host.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "script/state.h"

enum { CALLS_SHOWN = 20 };

/* An error that is a table { usage = TEXT } or { input = TEXT } is the user's, not the script's. */
static bool is_users_error(lua_State *L, int index, const char *field) {
    if (!lua_istable(L, index)) {
        return false;
    }
    index = lua_absindex(L, index);
    lua_pushnil(L);
    bool found = false;
    while (!found && lua_next(L, index)) {
        found = lua_type(L, -2) == LUA_TSTRING && lua_type(L, -1) == LUA_TSTRING &&
                strcmp(lua_tostring(L, -2), field) == 0;
        if (!found) {
            lua_pop(L, 1);
        }
    }
    return found;
}

static bool is_library(const char *place) {
    return kp_text_starts(kp_text_of(place), KP_TEXT("lua/kprof/"));
}

/* Adds the calls in scripts to the message. Where the library raised it, the innermost of them
 * stands for the place. */
static int add_traceback(lua_State *L) {
    lua_settop(L, 1);
    if (is_users_error(L, 1, "usage") || is_users_error(L, 1, "input")) {
        lua_settop(L, 1);
        return 1;
    }
    const char *message = luaL_tolstring(L, 1, NULL);
    const char *cause = is_library(message) ? strstr(message, ": ") : NULL;
    lua_Debug call;
    for (int level = 1, shown = 0; shown < CALLS_SHOWN && lua_getstack(L, level, &call); level++) {
        lua_getinfo(L, "Sln", &call);
        if (call.currentline <= 0 || is_library(call.short_src)) {
            continue;
        }
        if (shown++ == 0) {
            if (cause) {
                lua_pushfstring(L, "%s:%d%s", call.short_src, call.currentline, cause);
            }
            lua_pushfstring(L, "%s\nstack traceback:", lua_tostring(L, -1));
        }
        const char *unnamed = strcmp(call.what, "main") == 0 ? "the script" : "a function";
        lua_pushfstring(L, "\n\t%s:%d: in %s", call.short_src, call.currentline,
                        call.name ? call.name : unnamed);
        lua_concat(L, 2);
    }
    return 1;
}

static void fail_in_script(kp_host *host, const char *message, kp_text file, uint64_t line) {
    kprof_status status = host->out_of_instructions ? KPROF_ERROR_LIMIT : KPROF_ERROR_SCRIPT;
    /* Each coroutine that the budget's error has passed through put its own place before it. */
    const char *cause = strstr(message, KP_BUDGET_SPENT);
    for (const char *next; cause && (next = strstr(message, ": ")) && next + 2 < cause;) {
        message = next + 2;
    }
    const char *traceback = strstr(message, "\nstack traceback:");
    size_t size = traceback ? (size_t)(traceback - message) : strlen(message);
    int shown = size < 1500 ? (int)size : 1500;
    if (line > 0) {
        kp_fail(host->profile->error, status, "%.*s\nat line %" PRIu64 " of %.*s%s", shown, message,
                line, (int)file.size, file.at ? file.at : "", message + size);
    } else {
        kp_fail(host->profile->error, status, "%.*s%s", shown, message, message + size);
    }
}

/* Whether each place in a message and its traceback, as "FILE.lua:LINE", is in a file of kprof's.
 */
static bool arose_in_shipped_code(const char *message) {
    bool shipped = true;
    for (kp_text lines = kp_text_of(message); lines.size > 0 && shipped;) {
        kp_text line = kp_text_trim(kp_take_line(&lines));
        kp_text file = kp_take_field(&line, ':');
        char path[100];
        snprintf(path, sizeof path, "%.*s", (int)file.size, file.at ? file.at : "");
        shipped = line.size == 0 || !isdigit((unsigned char)line.at[0]) || kp_asset_find(path);
    }
    return shipped;
}

/* Shipped reports rely on their tallies agreeing with each other, as those of a log do. */
static bool blame_saved_profile(kp_host *host, const char *message) {
    const kp_tallies *baseline = host->tallies->baseline;
    kp_text before = baseline ? kp_buffer_text(&baseline->profile->saved_from) : KP_TEXT("");
    kp_text after = kp_buffer_text(&host->profile->saved_from);
    if (before.size + after.size == 0 || host->out_of_instructions ||
        !arose_in_shipped_code(message)) {
        return false;
    }
    kp_fail(host->profile->error, KPROF_ERROR_INPUT,
            "%.1000s%s%.1000s: a report failed on this saved profile, which may be damaged (%.*s). "
            "Save it again from its logs.",
            before.at, before.size > 0 && after.size > 0 ? " or " : "", after.at,
            (int)strcspn(message, "\n"), message);
    return true;
}

bool kp_host_fail(kp_host *host, int status, kp_text file, uint64_t line) {
    lua_State *L = host->L;
    kp_error *error = host->profile->error;
    const char *message = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "an error";
    if (host->out_of_memory) {
        kp_fail_memory(error);
    } else if (host->hit_cap && (status == LUA_ERRMEM || strstr(message, KP_LUA_NO_MEMORY))) {
        kp_fail(error, KPROF_ERROR_LIMIT, "the scripts need more than their %zu bytes of memory",
                host->limits.memory);
    } else if (is_users_error(L, -1, "usage")) {
        kp_fail(error, KPROF_ERROR_USAGE, "%s", lua_tostring(L, -1));
    } else if (is_users_error(L, -1, "input")) {
        kp_fail(error, KPROF_ERROR_INPUT, "%s", lua_tostring(L, -1));
    } else if (!blame_saved_profile(host, message)) {
        fail_in_script(host, message, file, line);
    }
    lua_settop(L, KP_SLOT_HANDLER);
    return false;
}

int kp_lua_raise(lua_State *L, const kp_error *error) {
    return error->status == KPROF_ERROR_MEMORY ? kp_lua_raise_memory(L)
                                               : luaL_error(L, "%s", error->message);
}

int kp_lua_raise_memory(lua_State *L) {
    kp_host_of(L)->out_of_memory = true;
    return luaL_error(L, KP_LUA_NO_MEMORY);
}

static int open_core(lua_State *L) {
    lua_newtable(L);
    kp_lua_add_subscriptions(L);
    kp_lua_add_tallies(L);
    kp_lua_add_profile(L);
    return 1;
}

static int set_up(lua_State *L) {
    kp_lua_open_rules(L);
    luaL_requiref(L, "kprof.core", open_core, 0);
    kp_lua_open_libraries(L);
    kp_lua_open_handles(L);
    lua_pushcfunction(L, add_traceback);
    return 1;
}

kp_host *kp_host_new(kp_tallies *tallies, const kp_host_limits *limits) {
    kp_host *host = calloc(1, sizeof *host);
    if (host) {
        *host = (kp_host){.profile = tallies->profile, .tallies = tallies, .limits = *limits};
        host->limits.memory = 0; /* a cap that is too low is reported with the first script */
        host->L = lua_newstate(kp_host_allocate, host);
    }
    if (!host || !host->L) {
        free(host);
        kp_fail_memory(tallies->profile->error);
        return NULL;
    }
    lua_State *L = host->L;
    *(kp_host **)lua_getextraspace(L) = host;
    lua_pushcfunction(L, set_up);
    int status = lua_pcall(L, 0, 1, 0);
    if (status != LUA_OK) {
        kp_host_fail(host, status, KP_NO_TEXT, 0);
        kp_host_free(host);
        return NULL;
    }
    host->limits = *limits;
    kp_host_start_budget(host);
    return host;
}

void kp_host_free(kp_host *host) {
    if (host) {
        lua_close(host->L);
        free(host->subscriptions);
        free(host->chain);
        free(host);
    }
}

typedef struct call {
    const char *function;
    size_t count;
    const kp_text *arguments;
    kp_buffer *result;
} call;

static int call_protected(lua_State *L) {
    const call *wanted = lua_touserdata(L, 1);
    luaL_checkstack(L, (int)wanted->count + LUA_MINSTACK, "too many script options");
    lua_getfield(L, LUA_REGISTRYINDEX, "kprof.host");
    lua_getfield(L, -1, wanted->function);
    for (size_t i = 0; i < wanted->count; i++) {
        kp_lua_push_text(L, wanted->arguments[i]);
    }
    lua_call(L, (int)wanted->count, 1);
    if (wanted->result) {
        kp_buffer_free(wanted->result);
        kp_text text = lua_isstring(L, -1) ? kp_lua_check_text(L, -1) : KP_NO_TEXT;
        kp_lua_afford(L, text.size);
        kp_buffer_add(wanted->result, text);
        if (wanted->result->failed) {
            kp_lua_raise_memory(L);
        }
    }
    return 0;
}

bool kp_host_call(kp_host *host, const char *function, size_t count, const kp_text *arguments,
                  kp_buffer *result) {
    call wanted = {function, count, arguments, result};
    lua_pushcfunction(host->L, call_protected);
    lua_pushlightuserdata(host->L, &wanted);
    int status = lua_pcall(host->L, 1, 0, KP_SLOT_HANDLER);
    return status == LUA_OK ? host->profile->error->status == KPROF_OK
                            : kp_host_fail(host, status, KP_NO_TEXT, 0);
}
