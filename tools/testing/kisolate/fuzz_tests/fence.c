// SPDX-License-Identifier: GPL-2.0
/* AddressSanitizer does not know where a mapped file ends, so the tools get this for mmap(). */

#include <sanitizer/asan_interface.h>
#include <sys/mman.h>

#define FENCE (64 << 10)

void *fenced_mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
	char *room = mmap(hint, size + 2 * FENCE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (room == MAP_FAILED)
		return room;
	ASAN_POISON_MEMORY_REGION(room + FENCE + size, FENCE);
	return mmap(room + FENCE, size, protection, flags | MAP_FIXED, fd, offset);
}
