/* SPDX-License-Identifier: GPL-2.0 */

#include <crypto/aead.h>
#include <crypto/hash.h>
#include <crypto/skcipher.h>
#include <crypto/utils.h>
#include <keys/encrypted-type.h>
#include <keys/trusted-type.h>
#include <keys/user-type.h>
#include <linux/bio-integrity.h>
#include <linux/blkdev.h>
#include <linux/idr.h>
#include <linux/key.h>
#include <linux/kthread.h>
#include <linux/percpu_counter.h>
