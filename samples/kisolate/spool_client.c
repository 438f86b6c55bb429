// SPDX-License-Identifier: GPL-2.0
/*
 * When it is loaded, this sends spool_server a good job and a bad one, and logs the results.
 *
 * checkpatch: ignore LINE_SPACING,SPACING (it does not know __low)
 */

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>

#include "spool.h"

static int server;

/* Lets the server add a receipt, and change nothing else. */
static bool ticket_is_answered(const void *content, size_t size, const void *context)
{
	const struct spool_ticket *after = content, *before = context;

	return after->job == before->job && after->receipt;
}

/* Consumes @job, which may be high or low. */
static long submit(const void __low *job)
{
	struct spool_ticket *ticket = kisolate_pd_new(struct spool_ticket, GFP_KERNEL);
	long err = -ENOMEM;

	if (ticket) {
		ticket->job = kisolate_pd_transfer(job, server, GFP_KERNEL);
		err = PTR_ERR_OR_ZERO(ticket->job);
	}
	if (err)
		kisolate_pd_free(job);
	else
		err = kisolate_pd_call(server, "submit", ticket, ticket_is_answered, GFP_KERNEL);
	kisolate_pd_free(ticket);
	return err;
}

static long submit_good_job(void)
{
	struct spool_job *job = kisolate_pd_new(struct spool_job, GFP_KERNEL);
	void __low *low;

	if (!job)
		return -ENOMEM;
	strscpy(job->text, "hello");

	/* It is finished. From here on, sparse flags any code that relies on its content. */
	low = kisolate_pd_degrade(job, GFP_KERNEL);
	if (IS_ERR(low)) {
		kisolate_pd_free(job);
		return -ENOMEM;
	}
	return submit(low);
}

/* Input from outside belongs in low memory from the start. This text has no end. */
static long submit_bad_job(void)
{
	struct spool_job input;
	void __low *job = kisolate_pd_alloc_low(sizeof(input), GFP_KERNEL);

	if (!job)
		return -ENOMEM;
	memset(&input, 'x', sizeof(input));
	kisolate_pd_write(job, &input, sizeof(input));
	return submit(job);
}

static int read_welcome(struct spool_job __low *welcome)
{
	struct spool_job copy;
	int err = kisolate_pd_endorse_copy(&copy, welcome, sizeof(copy), spool_job_is_sound, NULL);

	if (!err)
		pr_info("the server says \"%s\"\n", copy.text);
	kisolate_pd_free(welcome);
	return err;
}

static int read_status(struct spool_status __low *status)
{
	struct spool_status copy;
	int err = kisolate_pd_use_shared(status) ?:
		  kisolate_pd_endorse_copy(&copy, status, sizeof(copy), spool_accept, NULL);

	if (err)
		return err;
	pr_info("unread: %u\n", copy.unread);
	copy.unread = 0;
	kisolate_pd_write(status, &copy, sizeof(copy));
	return 0;
}

static bool session_is_sound(const void *content, size_t size, const void *context)
{
	const struct spool_session *session = content;

	return kisolate_pd_validate(session->status, sizeof(*session->status), server) &&
	       kisolate_pd_validate(session->welcome, sizeof(*session->welcome), server);
}

static int run_session(struct spool_session *session)
{
	int err = kisolate_pd_call(server, "open", session, session_is_sound, GFP_KERNEL);

	if (err)
		return err;
	err = read_welcome(session->welcome);
	if (!err) {
		pr_info("a good job: %ld\n", submit_good_job());
		pr_info("a bad job: %ld\n", submit_bad_job());
		err = read_status(session->status);
	}
	return kisolate_pd_call(server, "close", NULL, NULL, GFP_KERNEL) ?: err;
}

static int __init spool_client_init(void)
{
	struct spool_session *session;
	int err;

	server = kisolate_pd_find("spool_server");
	if (server < 0)
		return server;

	/* The trust is one-way. This also keeps the server loaded. */
	err = kisolate_pd_set_parent(server);
	if (err)
		return err;

	session = kisolate_pd_alloc(sizeof(*session), GFP_KERNEL | __GFP_ZERO);
	if (!session)
		return -ENOMEM;
	err = run_session(session);
	kisolate_pd_free(session);
	return err;
}
module_init(spool_client_init);

static void __exit spool_client_exit(void)
{
}
module_exit(spool_client_exit);

MODULE_SOFTDEP("pre: spool_server");
MODULE_DESCRIPTION("kisolate protection-domain sample: the client");
MODULE_LICENSE("GPL");
