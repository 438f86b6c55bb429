/* SPDX-License-Identifier: GPL-2.0 */
/* Guards RET in the assembly files for which Kbuild asks. */
#ifndef _KISOLATE_LINKAGE_H
#define _KISOLATE_LINKAGE_H

#if defined(__ASSEMBLY__) && defined(KISOLATE_RET_CALLER)
#include <kisolate/ret_caller.S>
#elif defined(__ASSEMBLY__) && defined(KISOLATE_GUARD_RET)
#include <kisolate/ret.S>
#endif

#endif /* _KISOLATE_LINKAGE_H */
