// SPDX-License-Identifier: GPL-2.0
/*
 * Runs loads.c in user space, inert or armed. Every address here is a user
 * address, so each armed guard traps; the handler prints what was refused and
 * goes on, as the kernel does in log mode. This file itself has no guards.
 *
 * checkpatch: ignore AVOID_EXTERNS (the cases have no header of their own)
 */

#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <kisolate/guards.h>

#include "cases.h"

#define KERNEL_ADDRESS	((void *)0xffff888000000000)

int field(struct ops *ops);
int chain(struct ops *ops);
int cast(struct ops *ops);
int variable_index(struct ops *ops, long index);
int global_index(long index);
int loop(struct ops *ops, int count);
int negative_offset(handler_t *handlers);
int huge_offset(handler_t *handlers);
int lowest_offset(handler_t *handlers);
int argument(handler_t handler, struct ops *ops);

extern const int guards_start[], guards_end[];

int direct(int value)
{
	return value + 10;
}

int other(int value)
{
	return value + 20;
}

void escape(void *object)
{
}

handler_t global_handler = direct;
struct ops global_ops = {
	.open = direct,
	.close = other,
	.table = { direct, other, direct, other },
	.address = (unsigned long)other,
	.next = &global_ops,
};

static sigjmp_buf after_fault;

static void print_address(const char *what, unsigned long address)
{
	const unsigned long offset = address - (unsigned long)&global_ops;

	if (offset < sizeof(global_ops))
		printf(" %s:ops+%lu", what, offset);
	else if (address == (unsigned long)direct || address == (unsigned long)other)
		printf(" %s:%s", what, address == (unsigned long)direct ? "direct" : "other");
	else
		printf(" %s:%#lx", what, address);
}

/* The general registers, in the machine's order. */
static const int registers[] = {
	REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
	REG_R8, REG_R9, REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
};

static void on_trap(int signal, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	const unsigned char *code = (void *)regs[REG_RIP];
	const int extended = (*code & 0xf0) == 0x40 ? (*code++ & 1) : 0;
	const int mode = code[2] >> 6, site = (code[2] >> 3) & 7, rm = code[2] & 7;
	unsigned long operand = regs[registers[extended * 8 + rm]];

	if (site == KISOLATE_SITE_RETURN) {
		printf(" return");
		regs[REG_RIP] = *(greg_t *)regs[REG_RSP];
		regs[REG_RSP] += sizeof(long);
		return;
	}

	code += mode != 3 && rm == 4 ? 4 : 3;
	if (mode == 1) {
		operand += *(const signed char *)code++;
	} else if (mode == 2) {
		operand += *(const int *)code;
		code += sizeof(int);
	}
	print_address(site == KISOLATE_SITE_LOAD ? "load" : "call", operand);
	regs[REG_RIP] = (greg_t)code;
}

static void on_fault(int signal)
{
	siglongjmp(after_fault, 1);
}

/* Turns jo into jge, and jno into jl. */
static void arm(void)
{
	for (const int *guard = guards_start; guard < guards_end; guard++) {
		unsigned char *branch = (unsigned char *)guard + *guard;

		if (mprotect((void *)((long)branch & ~4095L), 1,
			     PROT_READ | PROT_WRITE | PROT_EXEC)) {
			perror("mprotect");
			exit(1);
		}
		*branch = *branch == 0x70 ? 0x7d : 0x7c;
	}
}

#define TRY(name, call)					\
	do {						\
		printf("%s", name);			\
		if (sigsetjmp(after_fault, 1))		\
			printf(" = fault\n");		\
		else					\
			printf(" = %d\n", (call));	\
	} while (0)

static handler_t *moved(handler_t *handler, long entries)
{
	return (void *)((long)handler + entries * (long)sizeof(*handler));
}

int main(int argc, char **argv)
{
	struct sigaction trap = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO };

	sigaction(SIGILL, &trap, NULL);
	signal(SIGSEGV, on_fault);
	if (argc > 1 && !strcmp(argv[1], "armed"))
		arm();

	TRY("field", field(&global_ops));
	TRY("chain", chain(&global_ops));
	TRY("cast", cast(&global_ops));
	TRY("variable_index", variable_index(&global_ops, 3));
	TRY("global_index", global_index(2));
	TRY("loop", loop(&global_ops, 2));
	TRY("negative_offset", negative_offset(moved(&global_ops.open, 2)));
	TRY("huge_offset", huge_offset(moved(&global_ops.close, -(1L << 28))));
	TRY("lowest_offset", lowest_offset(moved(&global_ops.close, 1L << 28)));
	TRY("null_ops", field(NULL));
	TRY("error_pointer_ops", field((void *)-2L));
	TRY("kernel_ops", field(KERNEL_ADDRESS));
	TRY("kernel_target", argument(KERNEL_ADDRESS, &global_ops));
	return 0;
}
