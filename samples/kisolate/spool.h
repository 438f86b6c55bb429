/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What spool_server and spool_client exchange. See Documentation/kisolate/labels.rst.
 *
 * checkpatch: ignore SPACING (it does not know __low)
 */
#ifndef _SAMPLES_KISOLATE_SPOOL_H
#define _SAMPLES_KISOLATE_SPOOL_H

#include <kisolate/pd.h>

struct spool_job {
	char text[32];
};

/* Shared, so both sides may write it, and neither may trust it. */
struct spool_status {
	u32 unread;
};

/* The request of the entry "open", which fills it in. */
struct spool_session {
	struct spool_status __low *status;
	struct spool_job __low *welcome;
};

/* The request of the entry "submit", which adds the receipt. */
struct spool_ticket {
	struct spool_job __low *job;
	u64 receipt;
};

/* An endorser. The sender chose the size too. */
static inline bool spool_job_is_sound(const void *content, size_t size, const void *context)
{
	const struct spool_job *job = content;

	return size == sizeof(*job) && strnlen(job->text, sizeof(job->text)) < sizeof(job->text);
}

/* For content whose every value is valid, or is checked at its use. */
static inline bool spool_accept(const void *content, size_t size, const void *context)
{
	return true;
}

#endif /* _SAMPLES_KISOLATE_SPOOL_H */
