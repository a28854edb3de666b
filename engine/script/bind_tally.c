/* Tallies for scripts. lua/kprof/tally.lua checks their specs and gives them their methods. */
#include <math.h>

#include "script/state.h"

#define TALLY_TYPE "kprof.tally"

typedef struct tally_handle {
    kp_tally *tally;
    kp_tallies *owner;
} tally_handle;

static bool read_flag(lua_State *L, const char *field) {
    lua_getfield(L, 1, field);
    bool flag = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return flag;
}

static kp_text read_name(lua_State *L) {
    kp_text name = lua_isnil(L, -1) ? KP_NO_TEXT : kp_lua_check_text(L, -1);
    kp_lua_hold(L, 0, name.size);
    if (!kp_profile_text(kp_host_of(L)->profile, &name)) {
        kp_lua_raise_memory(L);
    }
    lua_pop(L, 1);
    return name;
}

static void read_columns(lua_State *L, const char *list, bool declared, kp_columns *columns) {
    lua_getfield(L, 1, list);
    luaL_checktype(L, -1, LUA_TTABLE);
    while (lua_geti(L, -1, (lua_Integer)columns->count + 1) != LUA_TNIL) {
        kp_text name = read_name(L);
        if (declared && kp_field_named(name) == KP_FIELD_COUNT) {
            kp_lua_refuse_name(L, "a tally cannot use", name.at, kp_field_names, KP_FIELD_COUNT);
        }
        if (!kp_columns_add(columns, name)) {
            luaL_error(L, "a tally's '%s' has at most %d names", list, KP_MOST_COLUMNS);
        }
    }
    lua_pop(L, 2);
}

/* core.tally(spec) */
static int new_tally(lua_State *L) {
    kp_host *host = kp_host_of(L);
    luaL_checktype(L, 1, LUA_TTABLE);
    if (host->listening) {
        return luaL_error(L, "tallies must be made while the script loads");
    }
    kp_tally_spec spec = {.by_time = read_flag(L, "by_time"),
                          .own_time = read_flag(L, "own_time"),
                          .each = read_flag(L, "each"),
                          .percentiles = read_flag(L, "percentiles")};
    lua_getfield(L, 1, "fed");
    spec.fed = read_name(L);
    lua_getfield(L, 1, "limit");
    spec.limit = (size_t)luaL_optinteger(L, -1, 0);
    lua_getfield(L, 1, "selector");
    kp_lua_read_selector(L, -1, &spec.selector);
    spec.selector.kinds &= spec.own_time ? KP_TIMED_KINDS : KP_ALL_KINDS;
    read_columns(L, "by", spec.selector.kinds != 0, &spec.by);
    read_columns(L, "measure", spec.selector.kinds != 0, &spec.measures);
    read_columns(L, "example", spec.selector.kinds != 0, &spec.examples);
    tally_handle *handle = lua_newuserdatauv(L, sizeof *handle, 0);
    bool of_baseline = read_flag(L, "of_baseline") && host->tallies->baseline;
    handle->owner = of_baseline ? host->tallies->baseline : host->tallies;
    handle->owner->allowance.most = host->limits.memory;
    handle->tally = kp_tallies_get(handle->owner, &spec);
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
static void read_values(lua_State *L, const kp_columns *columns, kp_value *values) {
    for (size_t i = 0; i < columns->count; i++) {
        lua_getfield(L, 2, columns->names[i].at);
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
    kp_value keys[KP_MOST_COLUMNS];
    kp_value measures[KP_MOST_COLUMNS] = {0};
    kp_value examples[KP_MOST_COLUMNS];
    read_values(L, &spec->by, keys);
    read_values(L, &spec->measures, measures);
    read_values(L, &spec->examples, examples);
    kp_lua_afford(L, 1);
    bool made = false;
    kp_row *row = kp_tally_row(tally, keys, &made);
    if (!row) {
        return kp_lua_raise_memory(L);
    }
    row->count++;
    if (span) {
        bool has_time = kp_field_value(span, KP_FIELD_SECONDS).type != KP_VALUE_NIL;
        kp_row_add_times(row, span->cost, 1, has_time, false);
    }
    bool added = true;
    bool numbers = true;
    for (size_t i = 0; i < spec->examples.count && made; i++) {
        added &= kp_value_keep(&kp_row_examples(spec, row)[i], &examples[i]);
    }
    for (size_t i = 0; i < spec->measures.count; i++) {
        double number = 0;
        if (kp_value_number(&measures[i], &number)) {
            added &= kp_measure_add(&row->measures[i], number, spec->percentiles);
        } else {
            numbers &= measures[i].type == KP_VALUE_NIL;
        }
    }
    if (made || spec->percentiles) {
        kp_tally_weigh(tally, row);
    }
    if (!numbers) {
        return luaL_error(L, "a tally's measures must be finite numbers");
    }
    return added ? 0 : kp_lua_raise_memory(L);
}

static void set_values(lua_State *L, const kp_columns *columns, const kp_value *values) {
    for (size_t i = 0; i < columns->count; i++) {
        kp_lua_push_value(L, &values[i]);
        lua_setfield(L, -2, columns->names[i].at);
    }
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

static void set_measure(lua_State *L, const char *name, const kp_measure *measure, bool has_last) {
    set_statistic(L, "sum", name, measure->sum);
    set_statistic(L, "mean", name, measure->sum / (double)measure->count);
    set_statistic(L, "min", name, measure->min);
    set_statistic(L, "max", name, measure->max);
    set_statistic(L, "first", name, measure->first);
    if (has_last) {
        set_statistic(L, "last", name, measure->last);
    }
    if (measure->bucket_count > 0) {
        set_statistic(L, "p50", name, kp_measure_percentile(measure, 0.5));
        set_statistic(L, "p90", name, kp_measure_percentile(measure, 0.9));
        set_statistic(L, "p99", name, kp_measure_percentile(measure, 0.99));
    }
}

static kp_part part_of(kp_field time) {
    return time >= KP_FIELD_SECONDS              ? (kp_part)(time - KP_FIELD_SECONDS)
           : time == KP_FIELD_SELF_ERROR_SECONDS ? KP_PART_SELF
                                                 : KP_PART_TOTAL;
}

static void set_times(lua_State *L, const kp_tally *tally, const kp_row *row) {
    const kp_profile *profile = check_handle(L)->owner->profile;
    kp_kinds kinds = tally->spec.selector.kinds;
    bool own_time = tally->spec.own_time,
         of_attempts = kinds != 0 && (kinds & ~KP_ATTEMPT_KINDS) == 0;
    const kp_cost *cost = row->cost + (own_time ? KP_PART_OWN : KP_PART_TOTAL);
    kp_parts unsaved = own_time ? ~1U | tally->unsaved >> KP_PART_OWN : tally->unsaved;
    /* Without timestamps, only what the server measured has a time: LLVM calls, and whatever holds
     * calls of an engine. */
    if (row->timed == 0 && (cost->raw == 0 || !(kinds & KP_CALL_KINDS))) {
        bool llvm = row->spans > 0 && profile->facts[KP_FACT_LLVM_LINES] > 0;
        unsaved |= llvm ? ~KP_PART_BIT(KP_PART_LLVM) : ~0U;
    }
    double times[KP_FIELD_COUNT];
    for (kp_field field = KP_FIELD_RAW_SECONDS; field < KP_FIELD_COUNT; field++) {
        if (!(unsaved & KP_PART_BIT(part_of(field)))) {
            times[field] = kp_time_field(cost, field, of_attempts, profile->raw_times);
            kp_lua_set_number(L, kp_field_names[field], times[field]);
        }
    }
    if (!(unsaved & KP_PART_BIT(KP_PART_TOTAL))) {
        kp_lua_set_integer(L, "ticks", cost->ticks);
        kp_lua_set_flag(L, "rough",
                        kp_time_is_rough(times[KP_FIELD_SECONDS], times[KP_FIELD_ERROR_SECONDS]));
    }
}

static void push_row(lua_State *L, const kp_tally *tally, const kp_row *row) {
    const kp_tally_spec *spec = &tally->spec;
    lua_createtable(L, 0, (int)spec->by.count + (spec->own_time ? 7 : 16));
    kp_lua_set_integer(L, "count", row->count);
    set_times(L, tally, row);
    kp_value keys[KP_MOST_COLUMNS];
    kp_row_keys(spec, row, keys);
    set_values(L, &spec->by, keys);
    for (size_t i = 0; i < spec->measures.count; i++) {
        if (row->measures[i].count > 0) {
            set_measure(L, spec->measures.names[i].at, &row->measures[i],
                        !(tally->unsaved & KP_LAST_VALUES));
        }
    }
    if (spec->examples.count > 0) {
        lua_newtable(L);
        set_values(L, &spec->examples, kp_row_examples(spec, row));
        lua_setfield(L, -2, "example");
    }
}

/* core.row(tally, position): the row; position 0 is what was folded away. */
static int get_row(lua_State *L) {
    const kp_tally *tally = check_tally(L);
    kp_bins_empty(&check_handle(L)->owner->bins);
    lua_Unsigned position = (lua_Unsigned)luaL_checkinteger(L, 2);
    const kp_row *row = position == 0              ? tally->rest
                        : position <= tally->count ? kp_tally_row_at(tally, position - 1)
                                                   : NULL;
    if (!row) {
        return 0;
    }
    push_row(L, tally, row);
    return 1;
}

static int is_missing(lua_State *L) {
    lua_pushboolean(L, check_tally(L)->missing);
    const kp_tally *tally = check_tally(L);
    kp_part shown = tally->spec.own_time ? KP_PART_OWN : KP_PART_TOTAL;
    lua_pushboolean(L, (tally->unsaved & KP_PART_BIT(shown)) != 0);
    return 2;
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
