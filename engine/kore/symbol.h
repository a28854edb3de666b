/* The names of Kore symbols and variables, as K's users know them. */
#ifndef KP_KORE_SYMBOL_H
#define KP_KORE_SYMBOL_H

#include "base/buffer.h"

/* Adds the K label of a Kore symbol: Lbl'UndsPlus'Int'Unds' is _+Int_. A name that is not mangled
 * is added as it is. */
void kp_symbol_unmangle(kp_buffer *out, kp_text name);

/* Adds the name of one of Kore's frames, which may end in a symbol: ":simplify:_+Int_". */
void kp_frame_unmangle(kp_buffer *out, kp_text name);

/* Adds a variable's name without the prefixes that K and the engines put before it. */
void kp_variable_unmangle(kp_buffer *out, kp_text name);

/* A label without the module and sorts that K appends: pad(_)_LIB_Int_Int is pad(_). */
kp_text kp_symbol_syntax(kp_text label);

/* Adds the name that reports use: the label's syntax, or the whole label where the syntax is
 * nothing but holes. */
void kp_symbol_name(kp_buffer *out, kp_text name);

/* Whether a symbol, mangled or not, is a cell such as <k>. */
bool kp_symbol_is_cell(kp_text name);

#endif
