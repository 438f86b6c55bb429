/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Between kisolate_desk and the agents to which it passes a test's orders.
 *
 * checkpatch: ignore LINE_SPACING (it does not know __low)
 */
#ifndef KISOLATE_TEST_DESK_H
#define KISOLATE_TEST_DESK_H

#include <kisolate/pd.h>

#include "orders.h"

struct desk_order {
	struct module *self;
	gfp_t flags;
	enum pd_op op;
	long arg[4];
	/* For PD_FOREIGN and PD_FORGED. The agent has no CALL for them. */
	kisolate_service_t foreign_service;
	kisolate_endorser_t foreign_endorser;
};

/* What an agent's endorser, service and lookups last saw. */
struct desk_notes {
	const void *content, *context;
	size_t content_size;
	void __low *request;
	size_t request_size;
	int caller, served;
	u8 copy[PD_COPY_SIZE];
	struct kisolate_object found;
};

struct desk_agent {
	struct module *module;
	long (*run)(const struct desk_order *order);
	const struct desk_notes *notes;
};

extern struct desk_order desk_service_order;

int desk_register(const struct desk_agent *agent);
void desk_unregister(const struct desk_agent *agent);

#endif /* KISOLATE_TEST_DESK_H */
