/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM kisolate

#if !defined(_KISOLATE_CORE_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _KISOLATE_CORE_TRACE_H

#include <linux/tracepoint.h>

/* Fires for every violation, also when the log is rate limited. */
TRACE_EVENT(kisolate_violation,
	    TP_PROTO(const char *kind, unsigned long ip, const char *module, const char *action),
	    TP_ARGS(kind, ip, module, action),
	    TP_STRUCT__entry(__string(kind, kind)
			     __field(unsigned long, ip)
			     __string(module, module)
			     __string(action, action)),
	    TP_fast_assign(__assign_str(kind);
			   __entry->ip = ip;
			   __assign_str(module);
			   __assign_str(action);),
	    TP_printk("kind=%s site=%pS module=%s action=%s", __get_str(kind),
		      (void *)__entry->ip, __get_str(module), __get_str(action))
);

#endif /* _KISOLATE_CORE_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH core
#undef TRACE_INCLUDE_FILE
#define TRACE_INCLUDE_FILE trace

#include <trace/define_trace.h>
