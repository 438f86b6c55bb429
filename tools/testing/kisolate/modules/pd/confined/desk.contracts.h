/* SPDX-License-Identifier: GPL-2.0 */
/* The contracts of kisolate_desk. Those of <kisolate/pd.h> come with the kernel. */

#include "../desk.h"

DATA(desk_service_order);
HARMLESS(desk_register, desk_unregister);

CALLBACK(desk_agent, run, (const struct desk_order *, order));
