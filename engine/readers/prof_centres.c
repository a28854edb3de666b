#include "readers/prof_tree.h"

#include <stdlib.h>

#include "base/limits.h"

enum { MAX_TEXT_BYTES = 256 * 1024 * 1024 };

/* The runtime's own cost centres, such as MAIN and GC, stand in a module of their own name. */
static bool qualify(kp_buffer *name, const kp_cost_centre *centre) {
    kp_buffer_truncate(name, 0);
    if (centre->module.size > 0 && !kp_text_equal(centre->module, centre->name)) {
        kp_buffer_add(name, centre->module);
        kp_buffer_add_byte(name, '.');
    }
    kp_stack_push(name, centre->name);
    kp_buffer_truncate(name, name->size - 1);
    return !name->failed;
}

static bool add_location(kp_cost_centres *centres, kp_cost_centre *centre) {
    kp_buffer *name = &centres->scratch;
    if (centre->location.size == 0 || centre->shares_name) {
        return true;
    }
    kp_buffer_truncate(name, 0);
    kp_buffer_printf(name, "%s (", centre->name.at);
    kp_stack_push(name, centre->location);
    kp_buffer_truncate(name, name->size - 1);
    kp_buffer_add_byte(name, ')');
    centre->name = kp_buffer_text(name);
    centre->shares_name = true;
    return !name->failed && kp_names_keep(&centres->texts, &centre->name);
}

/* Local functions of one module may have one name. Their locations then tell them apart. */
static bool tell_apart(kp_cost_centres *centres, kp_cost_centre *added) {
    uint64_t key = kp_text_hash(added->name);
    uint32_t place = kp_index_get(&centres->by_name, key);
    if (place == KP_ABSENT) {
        return kp_index_put(&centres->by_name, key, (uint32_t)centres->count);
    }
    kp_cost_centre *first = &centres->items[place];
    if (kp_text_equal(first->location, added->location)) {
        *added = *first;
        return true;
    }
    return add_location(centres, first) && add_location(centres, added);
}

bool kp_cost_centres_add(kp_cost_centres *centres, const kp_reader *reader, uint64_t id,
                         const kp_cost_centre *centre) {
    if (kp_index_get(&centres->by_id, kp_hash_mix(0, id)) != KP_ABSENT) {
        return true;
    }
    if (centres->count >= KP_MAX_NAMES) {
        return kp_reader_over_limit(reader, reader->account.lines, "cost centres", KP_MAX_NAMES);
    }
    if (centres->texts.bytes > MAX_TEXT_BYTES) {
        return kp_reader_over_limit(reader, reader->account.lines, "bytes of cost centres' names",
                                    MAX_TEXT_BYTES);
    }
    kp_cost_centre kept = *centre;
    bool qualified = qualify(&centres->scratch, centre);
    kept.name = kp_buffer_text(&centres->scratch);
    if (!qualified || !kp_names_keep(&centres->texts, &kept.name) ||
        !kp_names_keep(&centres->texts, &kept.module) ||
        !kp_names_keep(&centres->texts, &kept.location) || !tell_apart(centres, &kept) ||
        !KP_GROW(&centres->items, &centres->capacity, centres->count + 1) ||
        !kp_index_put(&centres->by_id, kp_hash_mix(0, id), (uint32_t)centres->count)) {
        return kp_fail_memory(reader->error);
    }
    centres->items[centres->count++] = kept;
    return true;
}

kp_cost_centre kp_cost_centres_get(const kp_cost_centres *centres, uint64_t id) {
    uint32_t place = kp_index_get(&centres->by_id, kp_hash_mix(0, id));
    return place == KP_ABSENT ? (kp_cost_centre){.name = KP_TEXT("[unknown]")}
                              : centres->items[place];
}

void kp_cost_centres_free(kp_cost_centres *centres) {
    free(centres->items);
    kp_index_free(&centres->by_id);
    kp_index_free(&centres->by_name);
    kp_names_free(&centres->texts);
    kp_buffer_free(&centres->scratch);
}
