/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM kisolate_far

#if !defined(KISOLATE_TEST_FAR_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define KISOLATE_TEST_FAR_EVENTS_H

#include <linux/tracepoint.h>

DECLARE_TRACE(far_event, TP_PROTO(int value), TP_ARGS(value));

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE events
#include <trace/define_trace.h>
