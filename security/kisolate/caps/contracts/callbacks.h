/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The part of the notation that is for calls into a module.
 *
 * checkpatch: ignore COMPLEX_MACRO (these macros make declarations and clauses)
 * checkpatch: ignore MACRO_ARG_REUSE,MACRO_ARG_UNUSED,MACRO_ARG_PRECEDENCE (likewise)
 * checkpatch: ignore MULTISTATEMENT_MACRO_USE_DO_WHILE (likewise)
 * checkpatch: ignore MACRO_WITH_FLOW_CONTROL (a clause can end its gate)
 * checkpatch: ignore NEW_TYPEDEFS,SPACING (a result type comes from a macro)
 */

/* What __builtin_classify_type() says of a structure. */
#define __RECORD_TYPE_CLASS 12

#define __IS_STRUCT(n)	(__builtin_classify_type(n) == __RECORD_TYPE_CLASS)

/* A structure of up to two words is passed as those words. No larger one can be. */
#define __PASS(t, n)									\
	(__IS_STRUCT(n) ? (void)__builtin_memcpy(&words[nr_words], &n, sizeof(n)) :	\
	 (void)(words[nr_words] =							\
		(unsigned long __force)__builtin_choose_expr(__IS_STRUCT(n), 0, n)),	\
	 nr_words += sizeof(n) > 16 ? 9 : sizeof(n) > 8 ? 2 : 1)

#define __REGISTERS_1(w)	"i"(0)
#define __REGISTERS_2(w)	"D"((w)[0])
#define __REGISTERS_4(w)	__REGISTERS_2(w), "S"((w)[1])
#define __REGISTERS_6(w)	__REGISTERS_4(w), "d"((w)[2])
#define __REGISTERS_8(w)	__REGISTERS_6(w), "c"((w)[3])
#define __REGISTERS_10(w)	__REGISTERS_8(w), "r"(r8)
#define __REGISTERS_12(w)	__REGISTERS_10(w), "r"(r9)
#define __REGISTERS_14(w)	__REGISTERS_12(w)
#define __REGISTERS_16(w)	__REGISTERS_12(w)
#define __REGISTERS(...)	CONCATENATE(__REGISTERS_, __COUNT(__VA_ARGS__))

/*
 * The module may have changed the registers that its functions saved on its stack,
 * so the gate trusts none of them.
 */
#define __CALL_WITH(registers)								\
	asm volatile("movq %%rsp, %[top]\n\tcall %c[callee]"				\
		     : "=a"(ret), [top] "=m"(frame.stack_top), "=D"(di), "=S"(si), "=d"(dx), \
		       "=c"(cx), "=r"(r8), "=r"(r9)					\
		     : [callee] "i"(body), registers(words)				\
		     : "rbx", "rbp", "r10", "r11", "r12", "r13", "r14", "r15", "memory")

/* For an argument of two words GCC reserves a frame pointer, which cannot be clobbered. */
#define __CALL_WITH_FRAME_POINTER()							\
	asm volatile("movq %%rsp, %[top]\n\tsubq $8, %[top]\n\tsubq $8, %%rsp\n\t"	\
		     "movq %%rbp, (%%rsp)\n\tcall %c[callee]\n\t"			\
		     "movq (%%rsp), %%rbp\n\taddq $8, %%rsp"				\
		     : "=a"(ret), [top] "=m"(frame.stack_top), "=D"(di), "=S"(si), "=d"(dx), \
		       "=c"(cx), "=r"(r8), "=r"(r9)					\
		     : [callee] "i"(body), __REGISTERS_12(words)			\
		     : "rbx", "r10", "r11", "r12", "r13", "r14", "r15", "memory")

#define __CALL_WITH_STACK()								\
	asm volatile("movq %%rsp, %[top]\n\tsubq $16, %[top]\n\tpushq %%r11\n\tpushq %%r10\n\t" \
		     "call %c[callee]\n\taddq $16, %%rsp"				\
		     : "=a"(ret), [top] "=m"(frame.stack_top), "=D"(di), "=S"(si), "=d"(dx), \
		       "=c"(cx), "=r"(r8), "=r"(r9), "+r"(r10), "+r"(r11)		\
		     : [callee] "i"(body), __REGISTERS_12(words)			\
		     : "rbx", "rbp", "r12", "r13", "r14", "r15", "memory")

#define __CALL_BODY(list)								\
	do {										\
		unsigned long words[16] = {}, di, si, dx, cx;				\
		unsigned int nr_words = 0;						\
											\
		__EACH(__PASS, (void)0, __EXPAND list);					\
		compiletime_assert(nr_words <= 6 ||					\
				   (nr_words <= 8 && nr_words == __COUNT list / 2),	\
				   "a callback has six words of arguments, or eight scalars"); \
											\
		register unsigned long r8 asm("r8") = words[4];				\
		register unsigned long r9 asm("r9") = words[5];				\
		register unsigned long r10 asm("r10") = words[6];			\
		register unsigned long r11 asm("r11") = words[7];			\
											\
		if (nr_words > 6)							\
			__CALL_WITH_STACK();						\
		else if (nr_words == __COUNT list / 2)					\
			__CALL_WITH(__REGISTERS list);					\
		else									\
			__CALL_WITH_FRAME_POINTER();					\
	} while (0)

static __always_inline void kisolate_enter(struct kisolate_frame *frame, const void *gate)
{
	struct task_struct *task = current;

	/* Or GCC would load it again for each use. */
	OPTIMIZER_HIDE_VAR(task);
	__save_keys(frame);
	frame->gate = gate;
	frame->outer = task->kisolate_frame;
	frame->outer_writer = task->kisolate_writer;
	frame->principal = kisolate_gates.shared;
	frame->nr_loans = 0;
	frame->reach = KISOLATE_REACH_OWN;
	frame->shares_allocations = false;
	frame->is_waiting = false;
	task->kisolate_frame = frame;
}

static __always_inline void kisolate_leave(const struct kisolate_frame *frame)
{
	if (unlikely(frame->is_waiting))
		kisolate_stop_waiting();
	current->kisolate_frame = frame->outer;
	kisolate_set_writer(frame->outer_writer);
	__restore_keys(frame);
}

#define __CALLBACK(kind, name, pointer, list, ...)					\
	typedef __RESULT(pointer, list) kisolate_result_##name;				\
	__MATCHES_POINTER(name, pointer, list);						\
	static __always_inline kisolate_result_##name					\
	kisolate_callback_##name(const void *gate, const void *body,			\
				 __EACH(__PARAMETER, int none, __EXPAND list))		\
	{										\
		__label__ answered;							\
		typeof(__VALUE_OF((pointer)(__ARGUMENTS list))) ret;			\
		struct kisolate_frame frame __uninitialized;				\
		unsigned long saved __maybe_unused = 0;					\
											\
		kisolate_enter(&frame, gate);						\
		if (likely(frame.principal)) {						\
			__PHASE(KISOLATE_PRINCIPAL, __VA_ARGS__)			\
			frame.entered_as = frame.principal;				\
			kisolate_set_writer(frame.principal->writer);			\
			__PHASE(KISOLATE_BEFORE, __VA_ARGS__)				\
			__close_keys();							\
		}									\
		__CALL_BODY(list);							\
		if (unlikely(current->kisolate_frame != &frame))			\
			kisolate_refuse_gate_return();					\
		if (likely(frame.principal)) {						\
			__open_after_callback();					\
			if (unlikely(frame.principal != frame.entered_as))		\
				kisolate_act_as(frame.entered_as);			\
			__PHASE(KISOLATE_AFTER, __VA_ARGS__)				\
		}									\
answered: __maybe_unused;								\
		kisolate_leave(&frame);							\
		return (kisolate_result_##name)ret;					\
	}										\
	__PROTOTYPE(name, kisolate_result_##name, list)					\
	__INDEX(kind #name ":(" __stringify(__PARAMETERS list) "), ("			\
		__stringify(__EACH(__ARGUMENT, 0, __EXPAND list)) ")")

#define __EXPAND(...) __VA_ARGS__

/* Every function of the module that has the prototype of this member, or this type. */
#define CALLBACK(structure, member, list, ...) \
	__CALLBACK("C", structure##_##member, ((struct structure *)0)->member, list, __VA_ARGS__)
#define CALLBACK_TYPE(name, type, list, ...) __CALLBACK("C", name, ((type)0), list, __VA_ARGS__)

/* In a module's side file: one function, which it exports or whose address it takes. */
#define ENTRY(function, result, list, ...) \
	__CALLBACK("E", entry_##function, ((result (*)(__PARAMETERS list))0), list, __VA_ARGS__)
