/* Tallies for scripts. lua/kprof/tally.lua checks their specs and gives them their methods. */
#include <math.h>

#include "script/state.h"

#define TALLY_TYPE "kprof.tally"

/* A tally's user values: the names of its columns. */
enum { BY = 1, MEASURES, EXAMPLES };

typedef struct tally_handle {
    kp_tally *tally;
    kp_tallies *owner;
} tally_handle;

/* A time is rough unless it is this many times its likely error. */
static const double TRUSTED = 4;

static bool read_flag(lua_State *L, const char *field) {
    lua_getfield(L, 2, field);
    bool flag = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return flag;
}

/* Leaves the list of names on the stack. */
static void read_columns(lua_State *L, const char *field, bool declared, kp_columns *columns) {
    lua_getfield(L, 2, field);
    luaL_checktype(L, -1, LUA_TTABLE);
    for (; lua_geti(L, -1, (lua_Integer)columns->count + 1) != LUA_TNIL; columns->count++) {
        if (columns->count == KP_MOST_COLUMNS) {
            luaL_error(L, "a tally's '%s' has at most %d names", field, KP_MOST_COLUMNS);
        }
        columns->fields[columns->count] = kp_field_named(kp_lua_check_text(L, -1));
        if (declared && columns->fields[columns->count] == KP_FIELD_COUNT) {
            luaL_error(L, "a tally cannot use '%s' of a span", lua_tostring(L, -1));
        }
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

/* core.tally(name, spec) */
static int new_tally(lua_State *L) {
    kp_host *host = kp_host_of(L);
    kp_text name = kp_lua_check_text(L, 1);
    luaL_checktype(L, 2, LUA_TTABLE);
    if (host->listening) {
        return luaL_error(L, "tallies must be made while the script loads");
    }
    kp_tally_spec spec = {.by_time = read_flag(L, "by_time"),
                          .own_time = read_flag(L, "own_time"),
                          .each = read_flag(L, "each"),
                          .percentiles = read_flag(L, "percentiles")};
    lua_getfield(L, 2, "limit");
    spec.limit = (size_t)luaL_optinteger(L, -1, 0);
    lua_getfield(L, 2, "selector");
    kp_lua_read_selector(L, -1, &spec.selector);
    spec.selector.kinds &= spec.own_time ? KP_TIMED_KINDS : KP_ALL_KINDS;
    tally_handle *handle = lua_newuserdatauv(L, sizeof *handle, EXAMPLES);
    bool of_baseline = read_flag(L, "of_baseline") && host->tallies->baseline;
    handle->owner = of_baseline ? host->tallies->baseline : host->tallies;
    read_columns(L, "by", spec.selector.kinds != 0, &spec.by);
    lua_setiuservalue(L, -2, BY);
    read_columns(L, "measure", spec.selector.kinds != 0, &spec.measures);
    lua_setiuservalue(L, -2, MEASURES);
    read_columns(L, "example", spec.selector.kinds != 0, &spec.examples);
    lua_setiuservalue(L, -2, EXAMPLES);
    handle->tally = kp_tallies_get(handle->owner, name, &spec);
    if (!handle->tally) {
        return kp_lua_raise_memory(L);
    }
    luaL_setmetatable(L, TALLY_TYPE);
    return 1;
}

static const tally_handle *check_handle(lua_State *L) {
    return luaL_checkudata(L, 1, TALLY_TYPE);
}

static kp_tally *check_tally(lua_State *L) {
    return check_handle(L)->tally;
}

/* Reads the named values of the table at 2, and leaves them on the stack to keep their texts. */
static void read_values(lua_State *L, int list, size_t count, kp_value *values) {
    lua_getiuservalue(L, 1, list);
    int names = lua_gettop(L);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, names, (lua_Integer)i + 1);
        lua_gettable(L, 2);
        values[i] = kp_lua_to_value(L, -1);
    }
}

/* core.add(tally, values [, span]) */
static int add(lua_State *L) {
    kp_tally *tally = check_tally(L);
    const kp_tally_spec *spec = &tally->spec;
    luaL_checktype(L, 2, LUA_TTABLE);
    const kprof_span *span = lua_isnoneornil(L, 3) ? NULL : kp_lua_check_span(L, 3);
    luaL_checkstack(L, 3 * (KP_MOST_COLUMNS + 2), NULL);
    kp_value keys[KP_MOST_COLUMNS] = {0};
    kp_value measures[KP_MOST_COLUMNS] = {0};
    kp_value examples[KP_MOST_COLUMNS] = {0};
    read_values(L, BY, spec->by.count, keys);
    read_values(L, MEASURES, spec->measures.count, measures);
    read_values(L, EXAMPLES, spec->examples.count, examples);
    bool made = false;
    kp_row *row = kp_tally_row(tally, keys, &made);
    if (!row) {
        return kp_lua_raise_memory(L);
    }
    row->count++;
    if (span) {
        kp_row_add_time(tally, row, span);
    }
    bool added = true;
    for (size_t i = 0; i < spec->examples.count && made; i++) {
        added &= kp_value_keep(&row->examples[i], &examples[i]);
    }
    for (size_t i = 0; i < spec->measures.count; i++) {
        double number = 0;
        if (kp_value_number(&measures[i], &number)) {
            added &= kp_measure_add(&row->measures[i], number, spec->percentiles);
        } else if (measures[i].type != KP_VALUE_NIL) {
            return luaL_error(L, "a tally's measures must be finite numbers");
        }
    }
    return added ? 0 : kp_lua_raise_memory(L);
}

static void set_number(lua_State *L, const char *name, double number) {
    lua_pushnumber(L, number);
    lua_setfield(L, -2, name);
}

static void set_values(lua_State *L, int list, size_t count, const kp_value *values) {
    lua_getiuservalue(L, 1, list);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        kp_lua_push_value(L, &values[i]);
        lua_rawset(L, -4);
    }
    lua_pop(L, 1);
}

static void set_statistic(lua_State *L, const char *statistic, const char *name, double number) {
    lua_pushfstring(L, "%s_%s", statistic, name);
    if (fabs(number) < 9e15 && number == floor(number)) {
        lua_pushinteger(L, (lua_Integer)number);
    } else {
        lua_pushnumber(L, number);
    }
    lua_rawset(L, -3);
}

static void set_measure(lua_State *L, const char *name, const kp_measure *measure) {
    set_statistic(L, "sum", name, measure->sum);
    set_statistic(L, "mean", name, measure->sum / (double)measure->count);
    set_statistic(L, "min", name, measure->min);
    set_statistic(L, "max", name, measure->max);
    set_statistic(L, "first", name, measure->first);
    set_statistic(L, "last", name, measure->last);
    if (measure->bucket_count > 0) {
        set_statistic(L, "p50", name, kp_measure_percentile(measure, 0.5));
        set_statistic(L, "p90", name, kp_measure_percentile(measure, 0.9));
        set_statistic(L, "p99", name, kp_measure_percentile(measure, 0.99));
    }
}

/* Without timestamps, only what the server measured has a time: LLVM calls, and whatever holds
 * calls of an engine. */
static void set_times(lua_State *L, const kp_tally *tally, const kp_row *row) {
    const kp_profile *profile = check_handle(L)->owner->profile;
    kp_rates rates = kp_profile_rates(profile);
    kp_row_times times = kp_row_settle(tally, row, &rates);
    if (row->timed == 0 && (times.raw == 0 || !(tally->spec.selector.kinds & KP_CALL_KINDS))) {
        if (row->spans > 0 && profile->facts[KP_FACT_LLVM_LINES] > 0 && !tally->spec.own_time) {
            set_number(L, "llvm_seconds", times.seconds[KP_PART_LLVM]);
        }
        return;
    }
    lua_pushinteger(L, row->ticks);
    lua_setfield(L, -2, "ticks");
    set_number(L, "raw_seconds", times.raw);
    set_number(L, "logging_seconds", times.logging);
    for (int part = 0; part < (tally->spec.own_time ? 1 : KP_PART_COUNT); part++) {
        set_number(L, kp_field_names[KP_FIELD_SECONDS + part], times.seconds[part]);
    }
    /* Each tick can put up to one step of the clock in the wrong place, and such errors add up as
     * the root of their number. */
    double error = kp_logger_resolution(profile->facts) / 1e9 * sqrt(fmax(1, (double)row->ticks));
    bool measured = row->ticks == 0 && times.raw > times.logging;
    set_number(L, "error_seconds", measured ? 0 : 2 * error);
    lua_pushboolean(L, !measured && times.seconds[KP_PART_TOTAL] < TRUSTED * error);
    lua_setfield(L, -2, "rough");
}

static void push_row(lua_State *L, const kp_tally *tally, const kp_row *row) {
    const kp_tally_spec *spec = &tally->spec;
    lua_createtable(L, 0, (int)spec->by.count + (spec->own_time ? 5 : 13));
    lua_pushinteger(L, row->count);
    lua_setfield(L, -2, "count");
    set_times(L, tally, row);
    set_values(L, BY, spec->by.count, row->keys);
    for (size_t i = 0; i < spec->measures.count; i++) {
        lua_getiuservalue(L, 1, MEASURES);
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        lua_pushvalue(L, -3);
        if (row->measures[i].count > 0) {
            set_measure(L, luaL_checkstring(L, -2), &row->measures[i]);
        }
        lua_pop(L, 3);
    }
    if (spec->examples.count > 0) {
        lua_newtable(L);
        set_values(L, EXAMPLES, spec->examples.count, row->examples);
        lua_setfield(L, -2, "example");
    }
}

/* core.row(tally, position): the row; position 0 is what was folded away. */
static int get_row(lua_State *L) {
    const kp_tally *tally = check_tally(L);
    kp_bins_empty(&check_handle(L)->owner->bins);
    lua_Unsigned position = (lua_Unsigned)luaL_checkinteger(L, 2);
    const kp_row *row = position == 0              ? tally->rest
                        : position <= tally->count ? tally->rows[position - 1]
                                                   : NULL;
    if (!row) {
        return 0;
    }
    push_row(L, tally, row);
    return 1;
}

static int is_missing(lua_State *L) {
    lua_pushboolean(L, check_tally(L)->missing);
    return 1;
}

void kp_lua_add_tallies(lua_State *L) {
    static const luaL_Reg functions[] = {{"tally", new_tally},
                                         {"add", add},
                                         {"row", get_row},
                                         {"missing", is_missing},
                                         {NULL, NULL}};
    luaL_newmetatable(L, TALLY_TYPE);
    lua_pop(L, 1);
    luaL_setfuncs(L, functions, 0);
}
