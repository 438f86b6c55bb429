/* SPDX-License-Identifier: GPL-2.0 */
/* What rds needs beside sockets. Its own contracts are in modules/rds.h. */

enum { KISOLATE_REF_rhashtable = KISOLATE_RDS_HELD_REFS, KISOLATE_REF_ctl_table };
enum { KISOLATE_REF_ctl_table_header = KISOLATE_RDS_REFS, KISOLATE_REF_sealed_page };

DATA(in6addr_any);
HARMLESS(__ipv6_addr_type, ns_to_kernel_old_timeval);

#include "rhashtable.h"
#include "sysctl.h"
#include "user_pages.h"
