/* SPDX-License-Identifier: GPL-2.0 */
#if IS_ENABLED(CONFIG_BLK_DEV_DM)

#include <linux/dm-bufio.h>
#include <linux/dm-io.h>
#include <linux/dm-kcopyd.h>

/* From drivers/md/dm.h, which is not among the headers that modules are built with. */
void dm_internal_suspend_fast(struct mapped_device *md);
void dm_internal_resume_fast(struct mapped_device *md);

#endif
