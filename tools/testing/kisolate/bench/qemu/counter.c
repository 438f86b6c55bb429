// SPDX-License-Identifier: GPL-2.0
/*
 * A QEMU plugin that counts how often each kernel instruction runs between the
 * driver's two marks. It writes "address count bytes" lines to the file given as out=.
 *
 * Debian ships no header for the plugin interface, so what is used is declared here.
 *
 * checkpatch: ignore AVOID_EXTERNS (QEMU defines them)
 * checkpatch: ignore CAMELCASE (the macros of <inttypes.h>)
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../driver/marks.h"

struct block;
struct instruction;

size_t qemu_plugin_tb_n_insns(const struct block *block);
struct instruction *qemu_plugin_tb_get_insn(const struct block *block, size_t index);
const void *qemu_plugin_insn_data(const struct instruction *instruction);
size_t qemu_plugin_insn_size(const struct instruction *instruction);
uint64_t qemu_plugin_insn_vaddr(const struct instruction *instruction);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*hook)(uint64_t, struct block *));
void qemu_plugin_register_vcpu_insn_exec_cb(struct instruction *instruction,
					    void (*hook)(unsigned int, void *), int flags,
					    void *context);
void qemu_plugin_register_vcpu_insn_exec_inline(struct instruction *instruction, int operation,
						void *counter, uint64_t amount);

#define INLINE_ADD	0
#define MARK_SIZE	7

int qemu_plugin_version = 1;

static struct counter {
	uint64_t address, count;
	unsigned char bytes[15], size;
	struct counter *next;
} *counters;

static const char *path;

static void begin(unsigned int cpu, void *unused)
{
	for (struct counter *counter = counters; counter; counter = counter->next)
		counter->count = 0;
}

static void end(unsigned int cpu, void *unused)
{
	FILE *file = fopen(path, "w");

	if (!file)
		abort();
	for (const struct counter *counter = counters; counter; counter = counter->next) {
		if (!counter->count)
			continue;
		fprintf(file, "%" PRIx64 " %" PRIu64 " ", counter->address, counter->count);
		for (int i = 0; i < counter->size; i++)
			fprintf(file, "%02x", counter->bytes[i]);
		fputc('\n', file);
	}
	fclose(file);
}

static void watch(struct instruction *instruction)
{
	const unsigned char *bytes = qemu_plugin_insn_data(instruction);
	const size_t size = qemu_plugin_insn_size(instruction);
	const uint64_t address = qemu_plugin_insn_vaddr(instruction);
	struct counter *counter;
	uint32_t mark = 0;

	if ((int64_t)address >= 0) {
		if (size == MARK_SIZE && !memcmp(bytes, "\x0f\x1f\x80", 3))
			memcpy(&mark, bytes + 3, sizeof(mark));
		if (mark == MARK_BEGIN)
			qemu_plugin_register_vcpu_insn_exec_cb(instruction, begin, 0, NULL);
		if (mark == MARK_END)
			qemu_plugin_register_vcpu_insn_exec_cb(instruction, end, 0, NULL);
		return;
	}

	counter = malloc(sizeof(*counter));
	if (!counter)
		abort();
	*counter = (struct counter){ .address = address, .size = size, .next = counters };
	memcpy(counter->bytes, bytes, size);
	counters = counter;
	qemu_plugin_register_vcpu_insn_exec_inline(instruction, INLINE_ADD, &counter->count, 1);
}

static void translate(uint64_t id, struct block *block)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++)
		watch(qemu_plugin_tb_get_insn(block, i));
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	if (argc != 1 || strncmp(argv[0], "out=", strlen("out=")))
		return -1;

	path = strdup(argv[0] + strlen("out="));
	qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
	return 0;
}
