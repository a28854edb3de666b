/* Which K module a line of a source file is in. A definition has all modules flattened into one,
 * but labels and symbols still name theirs. Modules do not overlap, so what stands between two such
 * marks of one module is in it too. */
#ifndef KP_KORE_MODULES_H
#define KP_KORE_MODULES_H

#include "base/names.h"

typedef struct kp_module_mark {
    uint32_t file, line, module; /* the first and the last are numbers in `names` */
} kp_module_mark;

/* Zero-initialised is empty. */
typedef struct kp_modules {
    kp_names names;
    kp_module_mark *marks;
    size_t count, capacity;
    bool sorted;
} kp_modules;

/* Notes that this line is in this module. False when out of memory. */
bool kp_modules_mark(kp_modules *modules, kp_text file, uint32_t line, kp_text module);

/* Empty where the marks do not tell. */
kp_text kp_modules_find(kp_modules *modules, kp_text file, uint32_t line);
void kp_modules_free(kp_modules *modules);

#endif
