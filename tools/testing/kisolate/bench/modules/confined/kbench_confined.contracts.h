/* SPDX-License-Identifier: GPL-2.0 */
/* Gates with no clauses, so that a crossing is measured alone. */

#include "../crossing.h"

HARMLESS(kbench_set_callee);
IMPORT(kbench_nothing, (void));
CALLBACK(kbench_callee, call_out, (unsigned long, count));
