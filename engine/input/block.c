#include "input/block.h"

/* A longer message stays where it is. A shorter one is copied behind its record, so that the other
 * thread has only one stream of memory to fetch. */
enum { LONGEST_COPIED_MESSAGE = 256 };

void kp_block_find_lines(kp_block *block) {
    const char *end = block->bytes + block->size;
    size_t count = 0;
    for (const char *at = block->bytes; count < KP_BLOCK_LINES; at++) {
        at = memchr(at, '\n', (size_t)(end - at));
        if (!at) {
            break;
        }
        block->line_ends[count++] = (uint32_t)(at - block->bytes);
    }
    block->line_count = count;
}

kp_text kp_block_cut_tail(kp_block *block) {
    kp_text whole = {block->bytes, block->size};
    if (block->line_count > 0) {
        block->size = block->line_ends[block->line_count - 1] + 1;
    }
    return kp_text_from(whole, block->size);
}

void kp_block_parse(kp_block *block, const kp_line_parser *parser, void *state) {
    const char *start = block->bytes;
    size_t used = 0;
    for (size_t i = 0; i < block->line_count; i++) {
        kp_text line = kp_text_between(start, block->bytes + block->line_ends[i]);
        start += line.size + 1;
        line.size -= kp_text_ends(line, KP_TEXT("\r"));
        block->records[i] = NULL;
        kp_record record;
        if (parser->parse(state, line, &record)) {
            bool with_message = record.message.text.size <= LONGEST_COPIED_MESSAGE;
            size_t size = sizeof record + kp_record_parts_size(&record, with_message);
            if (size <= sizeof block->parsed - used) {
                kp_record *copy = block->records[i] = (kp_record *)(void *)(block->parsed + used);
                kp_record_copy(copy, copy + 1, &record, with_message);
                used += size;
            }
        }
    }
    block->is_parsed = true;
}
