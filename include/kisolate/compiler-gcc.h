/* SPDX-License-Identifier: GPL-2.0 */
/* Kbuild puts this after <linux/compiler_types.h> where the GCC plugin adds CFI tags. */
#ifndef _KISOLATE_COMPILER_GCC_H
#define _KISOLATE_COMPILER_GCC_H

#ifndef __CHECKER__
#undef __nocfi
#define __nocfi __attribute__((kisolate_nocfi))
#endif

/* The boot code finds the checks whose tags it must rehash by their retpolines. */
#undef __noretpoline
#define __noretpoline

#endif /* _KISOLATE_COMPILER_GCC_H */
