// SPDX-License-Identifier: GPL-2.0
/*
 * A protection domain that takes jobs from spool_client, and trusts none of them unchecked.
 *
 * checkpatch: ignore SPACING (it does not know __low)
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/random.h>

#include "spool.h"

#define CLIENT		"spool_client"
#define RING_SIZE	(PAGE_SIZE / sizeof(struct spool_job))

static struct spool_status __low *status;
static u64 *key;

static DEFINE_MUTEX(ring_lock);
static struct spool_job *ring;
static unsigned int jobs;

static u64 store_job(const struct spool_job *job)
{
	const struct spool_status news = { .unread = 1 };

	guard(mutex)(&ring_lock);
	ring[jobs++ % RING_SIZE] = *job;
	kisolate_pd_write(status, &news, sizeof(news));

	/* This stands in for a real signature. */
	return (*key + jobs) | 1;
}

static long spool_submit(void __low *request, size_t size, int caller)
{
	struct kisolate_object facts;
	struct spool_ticket ticket;
	struct spool_job *job;
	int err;

	if (!request)
		return -EINVAL;
	err = kisolate_pd_endorse_copy(&ticket, request, sizeof(ticket), spool_accept, NULL);
	if (err)
		return err;

	/* The pointer could be anything, such as one of this module's own objects. */
	if (!kisolate_pd_validate(ticket.job, sizeof(*job), caller) ||
	    kisolate_pd_lookup(ticket.job, &facts) || facts.owner != kisolate_pd_self())
		return -EFAULT;

	job = kisolate_pd_endorse(ticket.job, spool_job_is_sound, NULL, GFP_KERNEL);
	if (IS_ERR(job)) {
		kisolate_pd_free(ticket.job);
		return PTR_ERR(job);
	}
	pr_info("took \"%s\", a %s\n", job->text, facts.type);
	ticket.receipt = store_job(job);
	kisolate_pd_free(job);

	kisolate_pd_write(request, &ticket, sizeof(ticket));
	return 0;
}

/* The caller must have made this module its parent. */
static long spool_open(void __low *request, size_t size, int caller)
{
	static const struct spool_job welcome = { "welcome" };
	struct spool_session session = { .status = status };
	int err;

	if (size != sizeof(session))
		return -EMSGSIZE;

	/* A parent may create objects in its child, and write and free them. */
	session.welcome = kisolate_pd_alloc_in(caller, sizeof(welcome), KISOLATE_LOW, GFP_KERNEL);
	if (!session.welcome)
		return -ENOMEM;
	kisolate_pd_write(session.welcome, &welcome, sizeof(welcome));

	err = kisolate_pd_grant("submit", spool_submit, CLIENT);
	if (err) {
		kisolate_pd_free(session.welcome);
		return err;
	}
	kisolate_pd_write(request, &session, sizeof(session));
	return 0;
}

static long spool_close(void __low *request, size_t size, int caller)
{
	return kisolate_pd_revoke("submit", CLIENT);
}

static void free_objects(void)
{
	kisolate_pd_free(status);
	kisolate_pd_free(ring);
	kisolate_pd_free(key);
}

static int __init spool_server_init(void)
{
	int err = -ENOMEM;

	key = kisolate_pd_alloc_secret(sizeof(*key), GFP_KERNEL);
	ring = kisolate_pd_alloc_pages(0, GFP_KERNEL);
	status = kisolate_pd_alloc_shared(sizeof(*status), GFP_KERNEL);
	if (key && ring && status) {
		get_random_bytes(key, sizeof(*key));
		err = kisolate_pd_grant("open", spool_open, CLIENT) ?:
		      kisolate_pd_grant("close", spool_close, CLIENT);
	}
	if (err)
		free_objects();
	return err;
}
module_init(spool_server_init);

/* Unloading revokes the grants. */
static void __exit spool_server_exit(void)
{
	free_objects();
}
module_exit(spool_server_exit);

MODULE_DESCRIPTION("kisolate protection-domain sample: the server");
MODULE_LICENSE("GPL");
