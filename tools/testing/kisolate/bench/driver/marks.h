/* SPDX-License-Identifier: GPL-2.0 */
/*
 * NOPs that tell the profiler where a row's samples begin and end.
 *
 * checkpatch: ignore COMPLEX_MACRO (an asm statement)
 */
#ifndef KBENCH_MARKS_H
#define KBENCH_MARKS_H

#define MARK_BEGIN	0x6b626567
#define MARK_END	0x6b656e64

#define MARK(which) asm volatile("nopl %c0(%%rax)" : : "i" (which) : "memory")

#endif /* KBENCH_MARKS_H */
