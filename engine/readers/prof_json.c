/* The time and allocation profile that `+RTS -pj` writes. */
#include "base/json.h"
#include "readers/prof_tree.h"

typedef struct json_profile {
    kp_reader reader;
    kp_cost_tree tree;
    kp_buffer texts[3];
} json_profile;

/* A long command line may push all but the first two members out of the head. */
static bool recognises(const kp_source *source) {
    kp_text key = KP_NO_TEXT;
    kp_text start = kp_text_trim(source->head);
    kp_text rest = kp_text_from(start, 1);
    if (!kp_text_starts(start, KP_TEXT("{")) || !kp_json_take_value(&rest, &key)) {
        return false;
    }
    return (kp_text_equal(key, KP_TEXT("\"program\"")) &&
            kp_text_find(rest, KP_TEXT("\"arguments\""))) ||
           (kp_text_equal(key, KP_TEXT("\"arguments\"")) &&
            kp_text_find(rest, KP_TEXT("\"cost_centres\"")));
}

static bool fail_syntax(const kp_reader *reader, const char *cause) {
    return kp_fail(reader->error, KPROF_ERROR_INPUT, "%s: the JSON profile %s", reader->source.name,
                   cause);
}

static double number_of(kp_text value) {
    double number = 0;
    return kp_text_take_decimal(&value, &number) ? number : 0;
}

static uint64_t id_of(kp_text value) {
    int64_t id = 0;
    return kp_text_take_integer(&value, &id) ? (uint64_t)id : 0;
}

static kp_text text_member(kp_buffer *into, kp_text object, const char *key) {
    kp_buffer_truncate(into, 0);
    kp_json_unescape(into, kp_json_string_body(kp_json_member(object, kp_text_of(key))));
    return kp_buffer_text(into);
}

static bool read_centres(json_profile *profile, kp_text list) {
    kp_buffer *texts = profile->texts;
    for (kp_text item = KP_NO_TEXT; kp_json_next_element(&list, &item);) {
        kp_cost_centre centre = {.name = text_member(&texts[0], item, "label"),
                                 .module = text_member(&texts[1], item, "module"),
                                 .location = text_member(&texts[2], item, "src_loc")};
        if (texts[0].failed || texts[1].failed || texts[2].failed) {
            return kp_fail_memory(profile->reader.error);
        }
        if (!kp_cost_centres_add(&profile->tree.centres, &profile->reader,
                                 id_of(kp_json_member(item, KP_TEXT("id"))), &centre)) {
            return false;
        }
    }
    return true;
}

/* Takes a member. Of `children` it takes only the key, so that each byte is passed over once. */
static bool take_member(kp_text *rest, kp_cost_node *cost) {
    kp_text key = KP_NO_TEXT;
    kp_text value = KP_NO_TEXT;
    if (!kp_json_take_value(rest, &key) || !kp_text_starts(kp_text_trim(*rest), KP_TEXT(":"))) {
        return false;
    }
    *rest = kp_text_from(kp_text_trim(*rest), 1);
    key = kp_json_string_body(key);
    if (kp_text_equal(key, KP_TEXT("children"))) {
        return true;
    }
    if (!kp_json_take_value(rest, &value)) {
        return false;
    }
    if (kp_text_equal(key, KP_TEXT("id"))) {
        cost->id = id_of(value);
    } else if (kp_text_equal(key, KP_TEXT("entries"))) {
        cost->entries = number_of(value);
    } else if (kp_text_equal(key, KP_TEXT("ticks"))) {
        cost->ticks = number_of(value);
    } else if (kp_text_equal(key, KP_TEXT("alloc"))) {
        cost->bytes = number_of(value);
    }
    return true;
}

/* A node's members may stand on either side of its children. */
static bool read_nodes(json_profile *profile, kp_text rest) {
    kp_cost_tree *tree = &profile->tree;
    size_t current = 0;
    size_t depth = 0;
    while (rest.size > 0) {
        char mark = rest.at[0];
        if (mark == '"' && depth > 0) {
            if (!take_member(&rest, &tree->nodes[current])) {
                return fail_syntax(&profile->reader, "has a damaged stack");
            }
            continue;
        }
        rest = kp_text_from(rest, 1);
        if (mark == '{') {
            if (!kp_cost_tree_add(tree, &profile->reader, &(kp_cost_node){.depth = depth++})) {
                return false;
            }
            current = tree->count - 1;
        } else if (mark == '}' && depth > 0) {
            current = tree->nodes[current].parent;
            depth--;
        }
    }
    return true;
}

static bool finish(kp_reader *reader) {
    json_profile *profile = (json_profile *)reader;
    kp_text whole = kp_buffer_text(&reader->pending);
    for (kp_text rest = whole; rest.size > 0; kp_take_line(&rest)) {
        reader->account.lines++;
    }
    kp_text root = kp_json_member(whole, KP_TEXT("profile"));
    if (!kp_text_starts(root, KP_TEXT("{"))) {
        return fail_syntax(reader, "is cut or damaged: it has no whole \"profile\" member");
    }
    profile->tree.tick_nanoseconds =
        1e3 * number_of(kp_json_member(whole, KP_TEXT("tick_interval")));
    if (!read_centres(profile, kp_json_member(whole, KP_TEXT("cost_centres"))) ||
        !read_nodes(profile, root)) {
        return false;
    }
    reader->account.records = profile->tree.count;
    return kp_cost_tree_emit(&profile->tree, reader);
}

static void release(kp_reader *reader) {
    json_profile *profile = (json_profile *)reader;
    kp_cost_tree_free(&profile->tree);
    for (size_t i = 0; i < KP_COUNT(profile->texts); i++) {
        kp_buffer_free(&profile->texts[i]);
    }
}

const kp_format kp_prof_json_format = {.name = "prof",
                                       .source = KP_SOURCE_PROF,
                                       .size = sizeof(json_profile),
                                       .recognises = recognises,
                                       .bytes = kp_reader_gather,
                                       .finish = finish,
                                       .release = release};
