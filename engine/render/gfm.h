/* GitHub-flavoured Markdown to HTML, through cmark-gfm. */
#ifndef KP_RENDER_GFM_H
#define KP_RENDER_GFM_H

#include "base/text.h"

/* Memory as lua_Alloc gives it: a new size of 0 frees, and NULL is a failure. */
typedef struct kp_gfm_memory {
    void *(*resize)(void *context, void *block, size_t old_size, size_t new_size);
    void *context;
    struct kp_gfm_block *blocks; /* all that cmark-gfm holds; NULL at first */
} kp_gfm_memory;

/* The HTML for `markdown`, with tables, and without any raw HTML or unsafe link that it holds.
 * NULL when out of memory. The text lasts until kp_gfm_release, which must follow either way. */
const char *kp_gfm_to_html(kp_gfm_memory *memory, kp_text markdown);
void kp_gfm_release(kp_gfm_memory *memory);

#endif
