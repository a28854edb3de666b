/* The proxy's account of a request: when it calls which engine, and why it falls back. */
#ifndef KP_SPANS_PROXY_H
#define KP_SPANS_PROXY_H

#include "spans/frames.h"

void kp_proxy_on_line(kp_request *request, const kp_record *record, kp_words words,
                      const kp_message_match *said);

#endif
