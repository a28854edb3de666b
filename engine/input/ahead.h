/* Reads files on one worker for each core, and gives their blocks in the files' order. */
#ifndef KP_INPUT_AHEAD_H
#define KP_INPUT_AHEAD_H

#include "input/block.h"

typedef struct kp_ahead kp_ahead;

/* NULL on failure. */
kp_ahead *kp_ahead_start(kp_listing *listing, const kp_input_settings *settings);

/* Gives the last block back and waits a moment for the next. `*block` is NULL if none came in that
 * time. False when all is read. */
bool kp_ahead_next(kp_ahead *ahead, const kp_block **block);

/* Has the rest of the last block's source passed over. Its last block still comes. */
void kp_ahead_skip(kp_ahead *ahead, const kp_block *block);

/* Lets the workers go on to the main pass. */
void kp_ahead_end_survey(kp_ahead *ahead);

/* Ends the reading soon. Blocks with what was read of the current file still come. */
void kp_ahead_stop(kp_ahead *ahead);
void kp_ahead_free(kp_ahead *ahead);

#endif
