/* The proxy's account of a request: when it calls which engine, and why it falls back. */
#ifndef KP_SPANS_PROXY_H
#define KP_SPANS_PROXY_H

#include "spans/stream.h"

void kp_proxy_hear(kp_stream *stream, const kp_record *record, kp_words words,
                   const kp_saying *saying);

#endif
