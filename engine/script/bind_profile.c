/* What is known of the input as a whole, and the shipped reports, for scripts. */
#include "script/state.h"
#include "time/clock.h"

static void set_texts(lua_State *L, const char *name, const kp_text *texts, size_t count) {
    lua_newtable(L);
    for (size_t i = 0; i < count && texts[i].size > 0; i++) {
        kp_lua_push_text(L, texts[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_setfield(L, -2, name);
}

static void set_facts(lua_State *L, const int64_t *facts) {
    lua_createtable(L, 0, KP_FACT_COUNT);
    for (size_t i = 0; i < KP_FACT_COUNT; i++) {
        kp_lua_set_integer(L, kp_fact_names[i], facts[i]);
    }
    lua_setfield(L, -2, "facts");
}

static void push_input(lua_State *L, const kp_input_row *input) {
    lua_newtable(L);
    kp_lua_set_text(L, "name", input->name);
    kp_lua_set_text(L, "format", input->format);
    kp_lua_set_text(L, "partial", input->partial);
    kp_lua_set_integer(L, "files", (int64_t)input->files);
    kp_lua_set_integer(L, "lines", (int64_t)input->lines);
    kp_lua_set_integer(L, "bytes", (int64_t)input->bytes);
    kp_lua_set_integer(L, "records", (int64_t)input->records);
    kp_lua_set_integer(L, "skipped_lines", (int64_t)input->skipped_lines);
    set_texts(L, "skipped", input->skipped, KP_SKIPPED_SHOWN);
}

static double rate(int64_t nanoseconds, int64_t bytes) {
    return bytes > 0 ? (double)nanoseconds / (double)bytes : KP_TERM_BYTE_COST;
}

static void push_logger(lua_State *L, const kp_profile *profile) {
    const int64_t *facts = profile->facts;
    lua_newtable(L);
    kp_lua_set_number(L, "seconds", profile->raw_times ? 0 : (double)facts[KP_FACT_LOGGING] / 1e9);
    kp_lua_set_number(L, "structured_rate",
                      rate(facts[KP_FACT_TERM_LOGGING], facts[KP_FACT_TERM_BYTES]));
    kp_lua_set_number(L, "plain_rate",
                      rate(facts[KP_FACT_SHORT_LOGGING], facts[KP_FACT_SHORT_BYTES]));
    kp_lua_set_flag(L, "structured_measured",
                    facts[KP_FACT_TERM_MEASURED] > facts[KP_FACT_TERM_BYTES] / 2);
    kp_lua_set_flag(L, "plain_measured",
                    facts[KP_FACT_SHORT_MEASURED] > facts[KP_FACT_SHORT_BYTES] / 2);
}

static void push_profile(lua_State *L, const kp_tallies *tallies) {
    const kp_profile *profile = tallies->profile;
    lua_newtable(L);
    set_facts(L, profile->facts);
    lua_newtable(L);
    for (size_t i = 0; i < profile->server_count; i++) {
        lua_newtable(L);
        kp_lua_set_text(L, "name", profile->servers[i].name);
        set_facts(L, profile->servers[i].facts);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_setfield(L, -2, "servers");
    lua_newtable(L);
    for (size_t i = 0; i < profile->input_count; i++) {
        push_input(L, &profile->inputs[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    lua_setfield(L, -2, "inputs");
    push_logger(L, profile);
    lua_setfield(L, -2, "logger");
    set_texts(L, "notes", profile->notes.texts, profile->notes.count);
    kp_lua_set_text(L, "definition", profile->definition);
    kp_lua_set_text(L, "narrowed", kp_buffer_text(&profile->narrowed));
    kp_lua_set_flag(L, "raw_times", profile->raw_times);
    double resolution = kp_clock_resolution(profile->facts);
    if (resolution > 0) {
        kp_lua_set_number(L, "resolution", resolution / 1e9);
    }
}

static int get_profile(lua_State *L) {
    const kp_tallies *tallies = kp_host_of(L)->tallies;
    push_profile(L, tallies);
    if (tallies->baseline) {
        push_profile(L, tallies->baseline);
        lua_setfield(L, -2, "baseline");
    }
    return 1;
}

static int compares(lua_State *L) {
    lua_pushboolean(L, kp_host_of(L)->tallies->baseline != NULL);
    return 1;
}

static void push_rule(lua_State *L, kp_rule *rule) {
    kp_lua_push_value(L, &(kp_value){.type = rule ? KP_VALUE_RULE : KP_VALUE_NIL, .as.rule = rule});
}

static int list_rules(lua_State *L) {
    const kp_rules *rules = &kp_host_of(L)->profile->rules;
    lua_createtable(L, (int)rules->count, 0);
    for (size_t i = 0; i < rules->count; i++) {
        push_rule(L, rules->all[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int find_rule(lua_State *L) {
    push_rule(L, kp_rules_find(&kp_host_of(L)->profile->rules, kp_lua_check_text(L, 1)));
    return 1;
}

static int list_reports(lua_State *L) {
    const kp_text folder = KP_TEXT("reports/");
    lua_newtable(L);
    for (const kp_asset *asset = kp_assets; asset->path; asset++) {
        kp_text path = kp_text_of(asset->path);
        if (kp_text_starts(path, folder)) {
            lua_pushlstring(L, path.at + folder.size, path.size - folder.size - strlen(".lua"));
            lua_rawseti(L, -2, luaL_len(L, -2) + 1);
        }
    }
    return 1;
}

/* core.shipped(name, globals): a shipped report's script as a function, or nothing. */
static int load_shipped(lua_State *L) {
    luaL_checktype(L, 2, LUA_TTABLE);
    const kp_asset *asset =
        kp_asset_find(lua_pushfstring(L, "reports/%s.lua", luaL_checkstring(L, 1)));
    if (!asset) {
        return 0;
    }
    kp_lua_load_asset(L, asset);
    lua_pushvalue(L, 2);
    lua_setupvalue(L, -2, 1);
    return 1;
}

void kp_lua_add_profile(lua_State *L) {
    static const luaL_Reg functions[] = {{"profile", get_profile},
                                         {"compares", compares},
                                         {"rules", list_rules},
                                         {"rule", find_rule},
                                         {"reports", list_reports},
                                         {"shipped", load_shipped},
                                         {"term", kp_lua_new_term},
                                         {"watch_cells", kp_lua_new_watch},
                                         {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
    lua_newtable(L);
    for (kp_field field = 0; field < KP_FIELD_COUNT; field++) {
        kp_lua_set_flag(L, kp_field_names[field], kp_field_is_fixed(field));
    }
    lua_setfield(L, -2, "fields");
    kp_lua_set_text(L, "version", KP_TEXT(KP_VERSION));
}
