/* What an export tells its user. */
#ifndef KP_EXPORT_NOTE_H
#define KP_EXPORT_NOTE_H

#include "export/export.h"
#include "export/layout.h"

void kp_export_write_note(kp_export *export, const kp_layout *layout);

/* Adds what a report's preface would say of damaged input. */
void kp_export_add_caveats(kp_export *export);

/* Says why there is nothing to export, and returns false. */
bool kp_export_fail_empty(kp_export *export);

#endif
