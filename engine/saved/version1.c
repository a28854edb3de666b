#include "saved/line.h"

#include <stdio.h>

#include "time/clock.h"

/* Fields that version 1 did not have. */
static bool is_later(kp_field field) {
    static const char known[] =
        " kind engine method phase outcome cause internal counted matched inferred cut measured "
        "rule"
        " caller culprit id line end_line depth recursion recursive inside number steps fallbacks"
        " attempts rewrites ticks serial name reason request file module location track source "
        "stack"
        " term_hash head text term weight bytes start ";
    char word[64];
    snprintf(word, sizeof word, " %s ", kp_field_names[field]);
    return field < KP_FIELD_RAW_SECONDS && !strstr(known, word);
}

static int64_t fact(kp_saved_line *line, const char *name) {
    return kp_saved_count(line, kp_json_member(kp_saved_member(line, "facts"), kp_text_of(name)));
}

static double rate_of(kp_saved_line *line, kp_fact bytes_fact, bool enough, double time,
                      int64_t bytes, double usual) {
    bool measured = enough && bytes > 0 && time / (double)bytes < 15 * usual;
    int64_t *facts = line->profile->facts + bytes_fact;
    _Static_assert(KP_FACT_TERM_MEASURED - KP_FACT_TERM_BYTES == 2, "bytes, logging, measured");
    for (int i = 0; i < 3 && measured; i++) {
        kp_sum_add(&facts[i], i == 1 ? (int64_t)time : bytes);
    }
    return measured ? time / (double)bytes : usual;
}

kp_version1 kp_version1_rates(kp_saved_line *line) {
    return (kp_version1){rate_of(line, KP_FACT_TERM_BYTES, fact(line, "large_lines") >= 10,
                                 (double)fact(line, "large_ns"), fact(line, "large_bytes"), 300),
                         rate_of(line, KP_FACT_SHORT_BYTES, fact(line, "small_ticks") >= 20,
                                 0.8 * (double)fact(line, "small_ns"), fact(line, "small_bytes"),
                                 80),
                         kp_clock_resolution(line->profile->facts)};
}

/* What stands in such as " by(engine,rule)". The brackets in it come in pairs. */
static kp_text section(kp_text name, kp_text opening) {
    const char *start = kp_text_find(name, opening);
    kp_text rest =
        start ? kp_text_from(name, (size_t)(start - name.at) + opening.size) : KP_NO_TEXT;
    size_t size = 0;
    for (int depth = 0; size < rest.size && (depth > 0 || rest.at[size] != ')'); size++) {
        depth += (rest.at[size] == '(') - (rest.at[size] == ')');
    }
    return kp_text_first(rest, size);
}

static void read_columns(kp_saved_line *line, kp_text list, kp_columns *columns) {
    while (list.size > 0) {
        kp_saved_add_column(line, columns, kp_take_field(&list, ','));
    }
}

static kp_value value_of(kp_text text) {
    kp_value value = {.type = KP_VALUE_INTEGER};
    kp_text rest = text;
    if (kp_text_take_integer(&rest, &value.as.integer) && rest.size == 0) {
        return value;
    }
    bool set = kp_text_equal(text, KP_TEXT("true"));
    return set || kp_text_equal(text, KP_TEXT("false"))
               ? (kp_value){.type = KP_VALUE_BOOLEAN, .as.integer = set}
               : (kp_value){.type = KP_VALUE_TEXT, .as.text = text};
}

/* "a=1,b=(x,y)": a comma ends a value only where the next field's name follows. */
static bool read_conditions(kp_saved_line *line, kp_text list, kp_selector *selector) {
    bool known = true;
    while (list.size > 0) {
        kp_text field = kp_take_field(&list, '=');
        kp_text value = kp_take_field(&list, ',');
        for (kp_text next = list;
             list.size > 0 && kp_field_named(kp_take_field(&next, '=')) == KP_FIELD_COUNT;
             next = list) {
            value.size += 1 + kp_take_field(&list, ',').size;
        }
        if (kp_text_equal(field, KP_TEXT("inside"))) {
            selector->inside |= kp_saved_kinds(value);
        } else {
            known &= kp_saved_add_condition(line, selector, field, value_of(value));
        }
    }
    return known;
}

bool kp_version1_declaration(kp_saved_line *line, kp_tally_spec *spec) {
    kp_text name = kp_saved_text_of(line, "name");
    kp_text kinds = section(name, KP_TEXT("of("));
    line->wrong |= name.size == 0;
    spec->fed = kp_text_starts(name, KP_TEXT("fed(")) ? section(name, KP_TEXT("fed(")) : KP_NO_TEXT;
    line->failed |= !kp_profile_text(line->profile, &spec->fed);
    spec->own_time = kp_text_equal(kinds, KP_TEXT("time"));
    spec->percentiles = kp_text_find(name, KP_TEXT(" percentiles(true)"));
    spec->selector.kinds = spec->fed.size > 0 ? 0
                           : spec->own_time
                               ? KP_TIMED_KINDS
                               : kp_saved_kinds(kinds.size > 0 ? kinds : KP_TEXT("request"));
    read_columns(line, section(name, KP_TEXT(" by(")), &spec->by);
    read_columns(line, section(name, KP_TEXT(" measure(")), &spec->measures);
    read_columns(line, section(name, KP_TEXT(" example(")), &spec->examples);
    return read_conditions(line, section(name, KP_TEXT(" where(")), &spec->selector);
}

static int64_t work_of(const kp_cost *cost) {
    return cost->raw - cost->logging;
}

/* Takes at most `room` for a part's work, and gives what is left of it. */
static int64_t fit(kp_cost *cost, int64_t room) {
    cost->logging = work_of(cost) > room ? cost->raw - room : cost->logging;
    return room - work_of(cost);
}

/* With no checksum, a row that contradicts itself is the only sign of damage. */
static bool is_plausible(const kp_tally_spec *spec, const kp_row *row) {
    bool plausible =
        row->timed <= row->spans && row->spans <= row->count && row->cost[KP_PART_TOTAL].raw >= 0;
    for (size_t i = 0; i < spec->measures.count; i++) {
        plausible &=
            row->measures[i].count <= row->count && row->measures[i].min <= row->measures[i].max;
    }
    kp_value keys[KP_MOST_COLUMNS];
    kp_row_keys(spec, row, keys);
    for (size_t i = 0; i < spec->by.count && spec->selector.kinds != 0; i++) {
        size_t count = 0;
        bool is_text = spec->by.fields[i] != KP_FIELD_COUNT && keys[i].type == KP_VALUE_TEXT;
        const char *const *choices = is_text ? kp_field_choices(spec->by.fields[i], &count) : NULL;
        while (count > 0 && !kp_text_equal(keys[i].as.text, kp_text_of(choices[count - 1]))) {
            count--;
        }
        plausible &= !choices || count > 0;
    }
    return plausible;
}

void kp_version1_settle_row(const kp_version1 *rates, kp_saved_line *line,
                            const kp_tally_spec *spec, kp_row *row) {
    static const double LONGEST = 1e18;
    double ticks = (double)kp_saved_count_of(line, "ticks");
    line->wrong |= !is_plausible(spec, row);
    kp_cost *total = &row->cost[KP_PART_TOTAL];
    for (kp_cost *cost = total; cost < total + KP_PART_COUNT; cost++) {
        /* The last two members were the bytes of large terms, and all other bytes. */
        double raw = fmin(fmax(0, (double)cost->raw), LONGEST);
        double logging = (double)cost->logging + rates->term_rate * (double)cost->ticks +
                         rates->short_rate * (double)cost->variance;
        *cost = (kp_cost){(int64_t)raw, (int64_t)fmax(0, fmin(raw, logging)), (int64_t)ticks,
                          (int64_t)fmin(fmax(1, ticks) * pow(rates->resolution / 1e3, 2), LONGEST)};
    }
    int64_t measured =
        work_of(&total[KP_PART_SMT]) + work_of(&total[KP_PART_LLVM]) + work_of(&total[KP_PART_GC]);
    measured = kp_least(measured, total->raw);
    total->logging = kp_most(
        0, kp_least(total->logging, total->raw - kp_most(measured, work_of(&total[KP_PART_KORE]))));
    fit(&total[KP_PART_CONDITION], fit(&total[KP_PART_MATCH], work_of(total) - measured));
    fit(&total[KP_PART_SELF], work_of(total));
    if (spec->own_time) {
        total[KP_PART_OWN] = *total;
    }
}

/* A row could pay for its bytes only out of its own time, so the rows of all own times fall short
 * of the requests' logging. Those with time left make up the difference. */
static void meet_total(const kp_tally *tally, int64_t total) {
    for (int round = 0; round < 16; round++) {
        double missing = (double)total -
                         (tally->rest ? (double)tally->rest->cost[KP_PART_OWN].logging : 0),
               room = 0;
        for (size_t i = 0; i < tally->count; i++) {
            const kp_cost *own = &kp_tally_row_at(tally, i)->cost[KP_PART_OWN];
            missing -= (double)own->logging;
            room += (double)kp_least(own->logging, work_of(own));
        }
        for (size_t i = 0; i < tally->count && room > 0; i++) {
            kp_cost *own = &kp_tally_row_at(tally, i)->cost[KP_PART_OWN];
            own->logging += (int64_t)(fmax(-1, fmin(1, missing / room)) *
                                      (double)kp_least(own->logging, work_of(own)));
        }
    }
}

void kp_version1_finish(kp_profile *profile, kp_tally_list *tallies) {
    /* The first tally has a row for each request. */
    int64_t logging = 0;
    for (size_t i = 0; tallies->count > 0 && i < tallies->all[0]->count; i++) {
        kp_sum_add(&logging, kp_tally_row_at(tallies->all[0], i)->cost[KP_PART_TOTAL].logging);
    }
    kp_sum_add(&profile->facts[KP_FACT_LOGGING], logging);
    for (size_t i = 0; i < tallies->count; i++) {
        kp_tally *tally = tallies->all[i];
        const kp_selector *selector = &tally->spec.selector;
        tally->always_nil = tally->spec.fed.size > 0 ? NULL : is_later;
        tally->unsaved = tally->spec.own_time ? KP_ALL_PARTS & ~KP_PART_BIT(KP_PART_OWN) : 0;
        if (tally->spec.own_time && selector->count == 0 && selector->inside == 0) {
            meet_total(tally, logging);
        }
    }
    /* The later kinds come from inputs that it could not read, so it has none of those. */
    kp_tally_spec later = {.selector.kinds =
                               KP_ALL_KINDS & ~(KP_KIND_BIT(KP_KIND_COUNTER + 1) - 1)};
    if (!kp_tally_new(tallies, &later)) {
        kp_fail_memory(profile->error);
    }
}
