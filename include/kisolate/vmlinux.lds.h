/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KISOLATE_VMLINUX_LDS_H
#define _KISOLATE_VMLINUX_LDS_H

#ifdef CONFIG_KISOLATE
#define KISOLATE_RODATA							\
	. = ALIGN(4);							\
	.kisolate_guards : AT(ADDR(.kisolate_guards) - LOAD_OFFSET) {	\
		BOUNDED_SECTION_BY(.kisolate_guards, _kisolate_guards)	\
	}
#else
#define KISOLATE_RODATA
#endif

#endif /* _KISOLATE_VMLINUX_LDS_H */
