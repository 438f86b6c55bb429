/* SPDX-License-Identifier: GPL-2.0 */
/* What the driver uses of kisolate_host and kisolate_bystander. */

#include "../../host.h"
#include "../bystander.h"

DATA(bystander_object, bystander_secret);
HARMLESS(host_register, host_unregister);

CALLBACK(host_ops, run, (const struct host_call *, call));
