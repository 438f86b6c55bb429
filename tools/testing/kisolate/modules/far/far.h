/* SPDX-License-Identifier: GPL-2.0 */
/* Each command uses something that assumes 32-bit distances, and returns whether it worked. */
#ifndef KISOLATE_TEST_FAR_H
#define KISOLATE_TEST_FAR_H

#include "../checks.h"

/* canary.c */
bool far_canary(void);
bool far_broken_canary(void);

/* code.c */
int far_triple(int value);
bool far_pointers(void);
bool far_weak_symbols(void);
bool far_labels(void);
bool far_alternatives(void);
bool far_fixups(void);
bool far_warn(void);
bool far_helpers(void);
bool far_helper_returns_elsewhere(void);
bool far_kernel_returns_elsewhere(void);

/* data.c */
bool far_variables(void);
bool far_static_keys(void);
bool far_static_calls(void);
bool far_tracepoints(void);
bool far_holds_no_address(void);
bool far_tables_are_read_only(void);

/* tracers.c */
bool far_kprobes(void);
bool far_ftrace(void);
bool far_direct_calls(void);

/* unwinding.c */
bool far_unwinding(void);

/* labels.S */
#define FAR_CONSTANT 0x1234
extern const u8 far_table_of_code[];
long far_read_constant(void);
void far_direct_trampoline(void);
extern int far_direct_hits;
long far_call_nop(void);

#endif /* KISOLATE_TEST_FAR_H */
