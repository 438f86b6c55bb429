/* SPDX-License-Identifier: GPL-2.0 */
/* A scratch page in the calling process, and the stub that faults land on. */
#ifndef KISOLATE_TEST_USER_PAGE_H
#define KISOLATE_TEST_USER_PAGE_H

#include <linux/atomic.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/uaccess.h>

/* These two return an address, or an error for IS_ERR_VALUE(). */
static inline unsigned long user_buffer_map(size_t size)
{
	return vm_mmap(NULL, 0, size, PROT_READ | PROT_WRITE,
		       MAP_ANONYMOUS | MAP_PRIVATE, 0);
}

static inline unsigned long user_page_map(bool at_null)
{
	return vm_mmap(NULL, 0, PAGE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
		       MAP_ANONYMOUS | MAP_PRIVATE |
		       (at_null ? MAP_FIXED_NOREPLACE : 0), 0);
}

static inline int user_page_write(unsigned long address, const void *data,
				  size_t size)
{
	return copy_to_user((void __user *)address, data, size) ? -EFAULT : 0;
}

/*
 * Writes code that adds one to @landings and returns. A stub that is reached
 * by a return has no return address, and jumps to *@resume instead.
 */
static inline int user_stub_write(unsigned long address, atomic_t *landings,
				  void **resume)
{
	struct __packed {
		u8 load_counter[2];
		atomic_t *counter;
		u8 count[3];
		u8 load_resume[2];
		void **resume;
		u8 leave[2];
	} stub = {
		{ 0x48, 0xb8 }, landings,	/* movabs $landings, %rax */
		{ 0xf0, 0xff, 0x00 },		/* lock incl (%rax) */
		{ 0x48, 0xb8 }, resume,		/* movabs $resume, %rax */
		{ 0xff, 0x20 },			/* jmp *(%rax) */
	};

	if (!resume)
		stub.leave[0] = 0xc3;		/* ret */
	return user_page_write(address, &stub, sizeof(stub));
}

#endif /* KISOLATE_TEST_USER_PAGE_H */
