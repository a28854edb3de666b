/* The counters of `perf stat`: as its table, as `-x,` or `-x;` values, or as `-j` JSON lines.
 * A counter that is given for each interval, core or thread comes once for each, and adds up. */
#include <ctype.h>

#include "base/json.h"
#include "readers/haskell.h"

#define TITLE KP_TEXT("Performance counter stats for")

typedef struct counter {
    kp_text name, unit;
    double value;
    double spread; /* over repeated runs, in percent */
    bool missing;  /* not supported or not counted */
} counter;

typedef struct perf_stat {
    kp_reader reader;
    bool in_table; /* the program's own output may stand before the title */
    bool by_interval;
    bool is_summary;   /* of the intervals before it, so its counters are there already */
    int64_t run;       /* counts the runs that were appended to the file */
    bool has_counters; /* the current run has */
    kp_buffer missing;
} perf_stat;

enum { MISSING_NAMES_BYTES = 400 };

static bool parse_value(kp_text text, counter *parsed) {
    parsed->missing = kp_text_starts(text, KP_TEXT("<not "));
    return parsed->missing || (kp_text_take_decimal(&text, &parsed->value) && text.size == 0);
}

static bool parse_json(kp_text line, counter *parsed) {
    parsed->name = kp_json_string_body(kp_json_member(line, KP_TEXT("event")));
    parsed->unit = kp_json_string_body(kp_json_member(line, KP_TEXT("unit")));
    kp_text spread = kp_json_member(line, KP_TEXT("variance"));
    kp_text_take_decimal(&spread, &parsed->spread);
    return parsed->name.size > 0 &&
           parse_value(kp_json_string_body(kp_json_member(line, KP_TEXT("counter-value"))), parsed);
}

/* The seconds that -I puts first have nine decimals. */
static bool is_interval(kp_text word) {
    return word.size > 10 && kp_text_starts_with_digit(word) && word.at[word.size - 10] == '.';
}

/* How many fields say where a value was counted: "CPU3" or "COMMAND-PID" alone, or a socket, die,
 * core or node such as "S0-D0-C1" with the number of its CPUs. */
static int place_fields(kp_text word) {
    if (word.size < 2 || !isdigit((unsigned char)word.at[word.size - 1])) {
        return 0;
    }
    if ((word.at[0] == 'S' || word.at[0] == 'N') &&
        kp_text_starts_with_digit(kp_text_from(word, 1))) {
        return 2;
    }
    return kp_text_starts(word, KP_TEXT("CPU")) || kp_text_find(word, KP_TEXT("-"));
}

/* An event may have commas between its slashes, as in software/config=2,period=1/. */
static kp_text take_event(kp_text *line, char separator) {
    bool in_slashes = false;
    size_t size = 0;
    for (; size < line->size && (in_slashes || line->at[size] != separator); size++) {
        in_slashes ^= line->at[size] == '/';
    }
    kp_text event = kp_text_first(*line, size);
    *line = kp_text_from(*line, size + 1);
    return event;
}

/* [INTERVAL,][PLACE,]VALUE,UNIT,EVENT,[SPREAD%,]RUN TIME,PERCENT RUNNING,… */
static bool parse_separated(kp_text line, counter *parsed) {
    const char *separator = ";\t|,";
    while (separator[1] && !kp_text_find(line, (kp_text){separator, 1})) {
        separator++;
    }
    kp_text value = kp_take_field(&line, *separator);
    value = is_interval(value) ? kp_take_field(&line, *separator) : value;
    for (int fields = place_fields(value); fields > 0; fields--) {
        value = kp_take_field(&line, *separator);
    }
    parsed->unit = kp_take_field(&line, *separator);
    parsed->name = take_event(&line, *separator);
    kp_text running = kp_take_field(&line, *separator);
    if (kp_text_ends(running, KP_TEXT("%"))) {
        kp_text_take_decimal(&running, &parsed->spread);
        running = kp_take_field(&line, *separator);
    }
    kp_text percent = kp_take_field(&line, *separator);
    int64_t nanoseconds = 0;
    return parsed->name.size > 0 && isalpha((unsigned char)parsed->name.at[0]) &&
           kp_text_take_integer(&running, &nanoseconds) && running.size == 0 &&
           kp_text_find(percent, KP_TEXT(".")) && parse_value(value, parsed);
}

/* perf groups digits as the locale says. A last group of other than three digits is a fraction,
 * and seconds are never grouped. */
static double grouped_number(kp_text word, bool ungrouped) {
    double digits = 0;
    double scale = 1;
    size_t groups = 1;
    for (size_t i = 0; i < word.size && digits < 1e30 && scale < 1e30; i++) {
        if (isdigit((unsigned char)word.at[i])) {
            digits = digits * 10 + (word.at[i] - '0');
            scale *= 10;
        } else {
            groups++;
            scale = 1;
        }
    }
    return groups > 1 && (ungrouped || scale != 1000) ? digits / scale : digits;
}

/* "( +- 1.25% )" */
static double spread_of(kp_text line) {
    const char *at = kp_text_find(line, KP_TEXT("( +-"));
    kp_text rest = at ? kp_text_between(at + strlen("( +-"), line.at + line.size) : KP_NO_TEXT;
    return grouped_number(kp_text_trim(kp_take_field(&rest, '%')), true);
}

/* [INTERVAL] [PLACE] VALUE [+- ERROR] [UNIT] EVENT [# METRIC] [( +- SPREAD% )] [(SHARE)] */
static bool parse_row(kp_text line, bool by_interval, counter *parsed) {
    parsed->spread = spread_of(line);
    line = kp_take_field(&line, '#');
    line = kp_take_field(&line, '(');
    kp_text value = kp_take_word(&line);
    value = by_interval && is_interval(value) ? kp_take_word(&line) : value;
    for (int fields = place_fields(value); fields > 0; fields--) {
        value = kp_take_word(&line);
    }
    parsed->missing = kp_text_equal(value, KP_TEXT("<not"));
    kp_text word = kp_take_word(&line);
    for (; word.size >= 3 && kp_text_starts_with_digit(word) && kp_text_starts_with_digit(value) &&
           word.at == value.at + value.size + 1;
         word = kp_take_word(&line)) {
        value.size += word.size + 1;
    }
    if (kp_text_equal(word, KP_TEXT("+-"))) {
        kp_take_word(&line);
        word = kp_take_word(&line);
    } else if (parsed->missing) {
        word = kp_take_word(&line);
    }
    line = kp_text_trim(line);
    parsed->unit = line.size > 0 ? word : KP_NO_TEXT;
    parsed->name = line.size > 0 ? line : word;
    parsed->value = grouped_number(value, kp_text_equal(parsed->unit, KP_TEXT("seconds")));
    return parsed->name.size > 0 && (parsed->missing || kp_text_starts_with_digit(value));
}

static bool parse_record(kp_text line, counter *parsed) {
    return kp_text_starts(line, KP_TEXT("{")) ? parse_json(line, parsed)
                                              : parse_separated(line, parsed);
}

/* "#  time  counts unit events", which -I writes in place of a title. */
static bool is_interval_title(kp_text line) {
    return kp_take_literal(&line, KP_TEXT("#")) &&
           kp_text_equal(kp_take_word(&line), KP_TEXT("time")) &&
           kp_text_find(line, KP_TEXT("counts"));
}

static bool recognises(const kp_source *source) {
    kp_text head = source->head;
    counter parsed = {0};
    for (bool first = true; head.size > 0;) {
        kp_text line = kp_text_trim(kp_take_line(&head));
        if (is_interval_title(line)) {
            return true;
        }
        if (line.size > 0 && line.at[0] != '#') {
            if (kp_text_starts(line, TITLE) || (first && parse_record(line, &parsed))) {
                return true;
            }
            first = false;
        }
    }
    return false;
}

static bool is_listed(kp_text list, kp_text name) {
    while (list.size > 0) {
        if (kp_text_equal(kp_text_trim(kp_take_field(&list, ',')), name)) {
            return true;
        }
    }
    return false;
}

static bool add_counter(perf_stat *stat, const counter *parsed) {
    if (stat->is_summary && !kp_text_equal(parsed->unit, KP_TEXT("seconds"))) {
        return true;
    }
    stat->reader.account.records++;
    stat->has_counters = true;
    if (parsed->missing) {
        if (stat->missing.size < MISSING_NAMES_BYTES &&
            !is_listed(kp_buffer_text(&stat->missing), parsed->name)) {
            kp_buffer_add(&stat->missing, stat->missing.size > 0 ? KP_TEXT(", ") : KP_NO_TEXT);
            kp_buffer_add(&stat->missing, parsed->name);
        }
        return !stat->missing.failed || kp_fail_memory(stat->reader.error);
    }
    kprof_span span = kp_reader_span(&stat->reader, KP_KIND_COUNTER, 0, 0);
    span.name = parsed->name;
    span.reason = parsed->unit;
    span.weight = parsed->value;
    span.spread = parsed->spread / 100;
    span.number = stat->run;
    span.line = stat->reader.account.lines;
    return kp_reader_emit(&stat->reader, &span);
}

/* Lines without a counter are perf's derived metrics and advice, or the program's output. */
static bool read_line(kp_reader *reader, kp_text line) {
    perf_stat *stat = (perf_stat *)reader;
    counter parsed = {0};
    line = kp_text_trim(line);
    bool is_title = kp_text_starts(line, TITLE);
    if (is_title || kp_text_starts(line, KP_TEXT("# started on"))) {
        stat->run += stat->has_counters && !stat->by_interval;
        stat->is_summary = is_title && stat->has_counters && stat->by_interval;
        stat->has_counters = stat->by_interval = false;
        stat->in_table = is_title;
        return true;
    }
    if (is_interval_title(line)) {
        stat->in_table = stat->by_interval = true;
        return true;
    }
    if (!(stat->in_table ? parse_row(line, stat->by_interval, &parsed)
                         : parse_record(line, &parsed))) {
        return true;
    }
    /* The times come last, so what follows is the next run's output. */
    stat->in_table &= !kp_text_equal(parsed.name, KP_TEXT("sys"));
    return add_counter(stat, &parsed);
}

static bool finish(kp_reader *reader) {
    const perf_stat *stat = (perf_stat *)reader;
    if (reader->account.records == 0) {
        return kp_fail(reader->error, KPROF_ERROR_INPUT,
                       "%s: the output of `perf stat` has no counters", reader->source.name);
    }
    return kp_reader_check_clock(reader, KP_CLOCK_NONE) &&
           (stat->missing.size == 0 ||
            kp_reader_note(reader, "perf could not count %s.", stat->missing.at));
}

static void release(kp_reader *reader) {
    kp_buffer_free(&((perf_stat *)reader)->missing);
}

const kp_format kp_perf_stat_format = {.name = "perf-stat",
                                       .source = KP_SOURCE_PERF_STAT,
                                       .size = sizeof(perf_stat),
                                       .recognises = recognises,
                                       .line = read_line,
                                       .finish = finish,
                                       .release = release};
