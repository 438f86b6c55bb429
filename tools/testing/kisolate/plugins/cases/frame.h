/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Stands in for security/kisolate/caps/frame.h, with just enough for gates to compile.
 * The real one needs the headers that only a kernel build generates.
 */
#ifndef FRAME_H
#define FRAME_H

#include <linux/compiler.h>
#include <linux/instruction_pointer.h>
#include <linux/stdarg.h>
#include <linux/types.h>

#define KISOLATE_GATES_VERSION	3
#define KISOLATE_GATES_SECTION	".kisolate_gates"

struct kisolate_principal {
	u32 writer;
};

struct kisolate_gates {
	unsigned long version;
	const void *const *callable;
	struct kisolate_principal *shared;
};

enum { KISOLATE_REACH_OWN };

struct kisolate_frame {
	unsigned long stack_top;
	struct kisolate_principal *principal, *entered_as;
	struct kisolate_frame *outer;
	u32 outer_writer, outer_keys;
	const void *gate, *callee;
	u8 nr_loans, reach, shares_allocations, is_waiting;
};

struct task_struct {
	struct kisolate_frame *kisolate_frame;
	u32 kisolate_writer;
};

struct module {
	int (*init)(void);
};

extern struct task_struct *current;

#define has_ref(type, key) kisolate_has_call(key)

bool kisolate_has_call(const void *pointer);
struct kisolate_principal *kisolate_current_principal(void);
void kisolate_set_writer(u32 writer);
void kisolate_act_as(struct kisolate_principal *principal);
void kisolate_refuse_call(unsigned long site, const void *pointer);
void kisolate_stop_waiting(void);
void kisolate_refuse_gate_return(void);

#define KISOLATE_KEYS_OPEN	0
#define KISOLATE_KEYS_NO_ACCESS	0x55555555

bool kisolate_has_keys(void);
u32 kisolate_keys_of(const struct kisolate_principal *shared);
u32 kisolate_open_keys(void);
void kisolate_load_keys(u32 keys);
void kisolate_restore_keys(u32 keys);

#define kisolate_in_this_mapping(target) (target)

#endif /* FRAME_H */
