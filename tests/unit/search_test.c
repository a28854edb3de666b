/* The walk that counts a search's steps must go where Lua's matcher goes. */
#include "support/unit.h"

#include <lauxlib.h>
#include <lualib.h>

#include "base/buffer.h"
#include "base/index.h"
#include "script/search.h"

static kp_text pick(kp_buffer *out, uint64_t *seed, const char *const *pieces, size_t count,
                    size_t most) {
    kp_buffer_truncate(out, 0);
    for (size_t left = (*seed = kp_hash_mix(*seed, 1)) % most; left > 0; left--) {
        kp_buffer_add(out, kp_text_of(pieces[(*seed = kp_hash_mix(*seed, 1)) % count]));
    }
    return kp_buffer_text(out);
}

static void searches_end_where_luas_do(void **state) {
    (void)state;
    static const char *const items[] = {
        "a",    "a",    "b",     ".",    "*",    "+",     "-",      "?",  "(",  ")",  "()", "(a*)",
        "(.)",  "%1",   "%2",    "%b()", "%baa", "%f[a]", "%f[^a]", "%a", "%D", "%s", "%(", "%",
        "[ab]", "[^a]", "[a-c]", "[]a]", "[a-]", "[%d-]", "[",      "]",  "$",  "%z", "^"};
    static const char *const letters[] = {"a", "a", "a", "b", "(", ")", "1", " ", "-", "]", "$"};
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    kp_buffer subject = {0}, pattern = {0};
    uint64_t seed = 1;
    int matched = 0;
    for (int i = 0; i < 200000; i++) {
        kp_search search = {.subject = pick(&subject, &seed, letters, KP_COUNT(letters), 10),
                            .steps = INT32_MAX};
        search.pattern = pick(&pattern, &seed, items, KP_COUNT(items), 7);
        search.anchored = kp_text_starts(search.pattern, KP_TEXT("^"));
        search.plain = !strpbrk(search.pattern.at, "^$*+?.([%-");
        lua_settop(L, 0);
        lua_getglobal(L, "string");
        lua_getfield(L, 1, "find");
        lua_pushstring(L, search.subject.at);
        lua_pushstring(L, search.pattern.at);
        search.pattern = kp_text_from(search.pattern, search.anchored);
        bool found = kp_search_next(&search);
        if (lua_pcall(L, 2, 2, 0) == LUA_OK &&
            (found == lua_isnil(L, -1) || (lua_Integer)search.from != lua_tointeger(L, -1))) {
            fail_msg("'%s' in '%s' ends at %zu", pattern.at, subject.at, search.from);
        }
        matched += found && search.from > 1;
    }
    assert_true(matched > 5000);
    lua_close(L);
    kp_buffer_free(&subject);
    kp_buffer_free(&pattern);
}

static void a_search_stops_when_its_steps_are_gone(void **state) {
    (void)state;
    kp_search search = {KP_TEXT("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"),
                        KP_TEXT(".*.*.*.*.*.*.*.*.*.*.*.*.*.*.*.*b"), .steps = 1000};
    assert_false(kp_search_next(&search));
    assert_true(search.steps < 0 && search.steps > -1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(searches_end_where_luas_do),
        cmocka_unit_test(a_search_stops_when_its_steps_are_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
