#include "render/gfm.h"

#include <cmark-gfm-core-extensions.h>
#include <cmark-gfm.h>
#include <pthread.h>
#include <setjmp.h>

/* cmark-gfm cannot go on after a failed allocation, and by default aborts. So its blocks are kept
 * in a list, and a failure jumps out of it. */
typedef struct kp_gfm_block {
    _Alignas(max_align_t) struct kp_gfm_block *next;
    struct kp_gfm_block **link; /* what points to this block */
    size_t size;                /* with this header */
} kp_gfm_block;

typedef struct conversion {
    kp_gfm_memory *memory;
    jmp_buf out_of_memory;
} conversion;

/* cmark-gfm passes its allocator no context. This is set only during kp_gfm_to_html. */
static _Thread_local conversion *current;

static void detach(kp_gfm_block *block) {
    *block->link = block->next;
    if (block->next) {
        block->next->link = block->link;
    }
}

static void attach(kp_gfm_memory *memory, kp_gfm_block *block) {
    block->next = memory->blocks;
    block->link = &memory->blocks;
    if (block->next) {
        block->next->link = &block->next;
    }
    memory->blocks = block;
}

static void *resize_block(void *content, size_t size) {
    kp_gfm_memory *memory = current->memory;
    kp_gfm_block *old = content ? (kp_gfm_block *)content - 1 : NULL;
    kp_gfm_block *block = NULL;
    if (size <= SIZE_MAX - sizeof *block) {
        block = memory->resize(memory->context, old, old ? old->size : 0, sizeof *block + size);
    }
    if (!block) {
        longjmp(current->out_of_memory, 1);
    }
    if (content) {
        detach(block);
    }
    block->size = sizeof *block + size;
    attach(memory, block);
    return block + 1;
}

static void *new_block(size_t count, size_t size) {
    size_t total = size && count > SIZE_MAX / size ? SIZE_MAX : count * size;
    return memset(resize_block(NULL, total), 0, total);
}

static void free_block(void *content) {
    if (content) {
        kp_gfm_block *block = (kp_gfm_block *)content - 1;
        detach(block);
        current->memory->resize(current->memory->context, block, block->size, 0);
    }
}

static const char *convert(kp_text markdown) {
    cmark_mem allocator = {new_block, resize_block, free_block};
    cmark_parser *parser = cmark_parser_new_with_mem(CMARK_OPT_VALIDATE_UTF8, &allocator);
    cmark_parser_attach_syntax_extension(parser, cmark_find_syntax_extension("table"));
    cmark_parser_feed(parser, markdown.at, markdown.size);
    cmark_node *tree = cmark_parser_finish(parser);
    return cmark_render_html_with_mem(tree, CMARK_OPT_DEFAULT, NULL, &allocator);
}

const char *kp_gfm_to_html(kp_gfm_memory *memory, kp_text markdown) {
    static pthread_once_t registered = PTHREAD_ONCE_INIT;
    pthread_once(&registered, cmark_gfm_core_extensions_ensure_registered);

    conversion attempt = {.memory = memory};
    const char *volatile html = NULL;
    current = &attempt;
    if (setjmp(attempt.out_of_memory) == 0) {
        html = convert(markdown);
    }
    current = NULL;
    return html;
}

void kp_gfm_release(kp_gfm_memory *memory) {
    while (memory->blocks) {
        kp_gfm_block *block = memory->blocks;
        memory->blocks = block->next;
        memory->resize(memory->context, block, block->size, 0);
    }
}
