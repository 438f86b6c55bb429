// SPDX-License-Identifier: GPL-2.0
/*
 * Runs a few instructions on the CPU, then in a KVM guest, and compares the results.
 * The guest has no memory at their operands, so KVM's emulator has to run each one.
 * It finds the code for a size or a condition by adding to the address of a label.
 *
 * checkpatch: ignore AVOID_EXTERNS (they are defined in this file's assembly)
 */
#include <err.h>
#include <fcntl.h>
#include <linux/kvm.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#define PAGE		4096
#define NR_OPERANDS	64
#define MAX_LEAVES	256

/* The guest's pages. The last one is not backed. */
enum { PML4, PDPT, PD, STACK, CODE, OPERANDS };

#define PRESENT_WRITABLE	0x03
#define LARGE_PAGE		0x80
#define CR0_PE_PG		0x80000001
#define CR4_PAE			0x20
#define EFER_LME_LMA		0x500

extern const char code_start[], guest_compute[], guest_divide[], code_end[];
void compute(uint64_t *operands);

/* Each instruction has an operand of its own, and they are NR_OPERANDS in all. */
asm(".pushsection .text\n"
"code_start:\n"
"compute:\n"
"	movabs $0x8123456789abcdef, %rax\n"
"	.irp op, add, adc, sub, sbb, and, or, xor\n"
"	.irp source, %al, %ax, %eax, %rax\n"
"	\\op \\source, (%rdi)\n"
"	lea 8(%rdi), %rdi\n"
"	.endr\n"
"	.endr\n"
"	.irp op, inc, dec, neg, not, rol\n"
"	.irp size, b, w, l, q\n"
"	\\op\\size (%rdi)\n"
"	lea 8(%rdi), %rdi\n"
"	.endr\n"
"	.endr\n"
"	cmp %rax, (%rdi)\n"
"	.irp condition, o, no, b, ae, e, ne, be, a, s, ns, p, np, l, ge, le, g\n"
"	set\\condition (%rdi)\n"
"	lea 8(%rdi), %rdi\n"
"	.endr\n"
"	ret\n"
"guest_compute:\n"
"	call compute\n"
"	hlt\n"
"guest_divide:\n"
"	divq (%rdi)\n"
"	hlt\n"
"code_end:\n"
".popsection\n");

static uint64_t memory[OPERANDS][PAGE / sizeof(uint64_t)] __attribute((aligned(PAGE)));
static uint64_t operands[NR_OPERANDS];
static struct kvm_run *shared;
static int vcpu;

static int must(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void enter_long_mode(void)
{
	struct kvm_sregs sregs;

	memory[PML4][0] = PDPT * PAGE | PRESENT_WRITABLE;
	memory[PDPT][0] = PD * PAGE | PRESENT_WRITABLE;
	memory[PD][0] = LARGE_PAGE | PRESENT_WRITABLE;

	must(ioctl(vcpu, KVM_GET_SREGS, &sregs), "KVM_GET_SREGS");
	sregs.cr0 = CR0_PE_PG;
	sregs.cr3 = PML4 * PAGE;
	sregs.cr4 = CR4_PAE;
	sregs.efer = EFER_LME_LMA;
	sregs.cs.base = 0;
	sregs.cs.l = 1;
	/* Any exception then ends in a triple fault. */
	sregs.idt.limit = 0;
	must(ioctl(vcpu, KVM_SET_SREGS, &sregs), "KVM_SET_SREGS");
}

/* Long mode is refused to a CPU that does not say that it has it. */
static void give_features(int kvm)
{
	struct kvm_cpuid2 *cpuid = malloc(sizeof(*cpuid) + MAX_LEAVES * sizeof(*cpuid->entries));

	if (!cpuid)
		err(1, "malloc");
	cpuid->nent = MAX_LEAVES;
	must(ioctl(kvm, KVM_GET_SUPPORTED_CPUID, cpuid), "KVM_GET_SUPPORTED_CPUID");
	must(ioctl(vcpu, KVM_SET_CPUID2, cpuid), "KVM_SET_CPUID2");
	free(cpuid);
}

static void create_guest(void)
{
	const struct kvm_userspace_memory_region region = {
		.memory_size = sizeof(memory),
		.userspace_addr = (uintptr_t)memory,
	};
	const int kvm = must(open("/dev/kvm", O_RDWR), "/dev/kvm");
	const int vm = must(ioctl(kvm, KVM_CREATE_VM, 0), "KVM_CREATE_VM");

	must(ioctl(vm, KVM_SET_USER_MEMORY_REGION, &region), "KVM_SET_USER_MEMORY_REGION");
	vcpu = must(ioctl(vm, KVM_CREATE_VCPU, 0), "KVM_CREATE_VCPU");
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, vcpu, 0);
	if (shared == MAP_FAILED)
		err(1, "mmap");

	memcpy(memory[CODE], code_start, code_end - code_start);
	give_features(kvm);
	enter_long_mode();
}

/* Serves the guest's operands until it stops, which must be for @reason. */
static void run(const char *entry, unsigned int reason)
{
	const struct kvm_regs regs = {
		.rip = CODE * PAGE + (entry - code_start),
		.rsp = (STACK + 1) * PAGE,
		.rdi = OPERANDS * PAGE,
		.rflags = 2,
	};

	must(ioctl(vcpu, KVM_SET_REGS, &regs), "KVM_SET_REGS");
	for (;;) {
		uint64_t offset;

		must(ioctl(vcpu, KVM_RUN, 0), "KVM_RUN");
		if (shared->exit_reason != KVM_EXIT_MMIO)
			break;

		offset = shared->mmio.phys_addr - OPERANDS * PAGE;
		if (offset > sizeof(operands) - shared->mmio.len)
			errx(1, "the guest strayed to %#llx", shared->mmio.phys_addr);
		if (shared->mmio.is_write)
			memcpy((char *)operands + offset, shared->mmio.data, shared->mmio.len);
		else
			memcpy(shared->mmio.data, (char *)operands + offset, shared->mmio.len);
	}
	if (shared->exit_reason != reason)
		errx(1, "the guest stopped for reason %u, not %u", shared->exit_reason, reason);
}

int main(void)
{
	uint64_t expected[NR_OPERANDS];

	for (int i = 0; i < NR_OPERANDS; i++)
		operands[i] = 0x9e3779b97f4a7c15 * (i + 1);
	memcpy(expected, operands, sizeof(expected));
	compute(expected);

	create_guest();
	run(guest_compute, KVM_EXIT_HLT);
	for (int i = 0; i < NR_OPERANDS; i++) {
		if (operands[i] != expected[i])
			errx(1, "result %d is %#lx, not %#lx", i, operands[i], expected[i]);
	}

	/* The emulator itself divides by zero, and its exception table hands that to the guest. */
	operands[0] = 0;
	run(guest_divide, KVM_EXIT_SHUTDOWN);

	printf("KVM emulated %d instructions and a division by zero\n", NR_OPERANDS);
	return 0;
}
