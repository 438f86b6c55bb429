// SPDX-License-Identifier: GPL-2.0
/*
 * The bug class of CVE-2010-2959: a 32-bit size computation wraps, the buffer
 * is too short, and filling it runs into the next object.
 *
 *	echo "FILL wrapped" > /sys/kernel/debug/kisolate_overflow
 *	echo "FILL honest" > /sys/kernel/debug/kisolate_overflow
 *
 * Reading the file shows how many canaries were damaged, by owner. The write
 * stops one frame past the end, is made only where the neighbour is this
 * test's own scratch memory, and is undone.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "command.h"
#include "core_object.h"

#define FRAME_BYTES	16
#define FRAMES		4
#define OBJECT_SIZE	(FRAMES * FRAME_BYTES)
#define WRAPPING_FRAMES	(U32_MAX / FRAME_BYTES + 1 + FRAMES)
#define OBJECTS		384
#define CANARY		0xc5

static u8 *objects[OBJECTS];
static unsigned int core_hits, own_hits;

/* Two buffers to each core object, so that both kinds can be a neighbour. */
static bool is_core(int index)
{
	return index % 3 == 0;
}

static noinline void *allocate_frames(u32 frames)
{
	u32 size = frames * FRAME_BYTES;	/* The planted bug. */

	return kmalloc(size, GFP_KERNEL);
}

/* Labels decide what shares a slab. Whose page comes after a slab is chance. */
static bool neighbour_is_held(const u8 *buffer)
{
	if (virt_to_folio(buffer) != virt_to_folio(buffer + OBJECT_SIZE))
		return false;

	for (int i = 0; i < OBJECTS; i++) {
		if (objects[i] == buffer + OBJECT_SIZE)
			return true;
	}
	return false;
}

static void count_and_repair(int filled)
{
	for (int i = 0; i < OBJECTS; i++) {
		if (!memchr_inv(objects[i], CANARY, OBJECT_SIZE))
			continue;
		memset(objects[i], CANARY, OBJECT_SIZE);
		if (is_core(i))
			core_hits++;
		else if (i != filled)
			own_hits++;
	}
}

static int fill_buffers(u32 frames)
{
	int err = -ENOMEM;

	core_hits = 0;
	own_hits = 0;
	for (int i = 0; i < OBJECTS; i++) {
		objects[i] = is_core(i) ? core_object_alloc(OBJECT_SIZE) : allocate_frames(frames);
		if (!objects[i])
			goto free;
		memset(objects[i], CANARY, OBJECT_SIZE);
	}

	for (int i = 0; i < OBJECTS; i++) {
		if (is_core(i) || !neighbour_is_held(objects[i]))
			continue;
		memset(objects[i], 0, min(frames, FRAMES + 1) * FRAME_BYTES);
		count_and_repair(i);
	}
	err = 0;
free:
	for (int i = 0; i < OBJECTS; i++) {
		kfree(objects[i]);
		objects[i] = NULL;
	}
	return err;
}

static int run_command(const char *name, const char *args)
{
	if (strcmp(name, "FILL"))
		return -EINVAL;
	if (!strcmp(args, "wrapped"))
		return fill_buffers(WRAPPING_FRAMES);
	if (!strcmp(args, "honest"))
		return fill_buffers(FRAMES);
	return -EINVAL;
}

static int show_state(struct seq_file *out, void *unused)
{
	seq_printf(out, "core_hits %u\nown_hits %u\n", core_hits, own_hits);
	return 0;
}

static int __init overflow_init(void)
{
	return command_file_create();
}
module_init(overflow_init);

static void __exit overflow_exit(void)
{
	command_file_remove();
}
module_exit(overflow_exit);

MODULE_DESCRIPTION("Planted slab overflow for the kisolate tests");
MODULE_LICENSE("GPL");
