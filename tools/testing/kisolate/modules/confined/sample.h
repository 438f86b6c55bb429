/* SPDX-License-Identifier: GPL-2.0 */
/* checkpatch: ignore MACRO_ARG_REUSE (only its type is used again) */
#ifndef KISOLATE_TEST_SAMPLE_H
#define KISOLATE_TEST_SAMPLE_H

#include <linux/string.h>

#include "../host.h"

/*
 * Each of these runs the fault that @call names, or the like right thing unless that is
 * planted. It returns -ENOENT if the fault is not one of its own.
 */
int run_write(const struct host_call *call);
int run_call(const struct host_call *call);
int run_held(const struct host_call *call);
int run_principal(const struct host_call *call);
int run_device(const struct host_call *call);

/* The fault "CASE" runs the one that its way names. That returns whether its results are right. */
struct sample_case {
	const char *name;
	bool (*run)(bool planted);
};

#define SAMPLE_CASE(function) { #function, function }

extern const struct sample_case client_cases[], format_cases[], pool_cases[], waiting_cases[];

/* These two run as the principal of @card. */
struct pci_dev;
int run_forgery(const struct host_call *call, struct pci_dev *card);
int run_network(const struct host_call *call, struct pci_dev *card);

int start_principals(void);
void stop_principals(void);
int start_devices(void);
void stop_devices(void);
void stop_client(void);
void stop_formats(void);
void stop_held(void);
void stop_writes(void);

int sample_run(const struct host_call *call);

static inline bool is(const struct host_call *call, const char *fault)
{
	return !strcmp(call->fault, fault);
}

static inline bool by(const struct host_call *call, const char *way)
{
	return !strcmp(call->way, way);
}

/* For calls that belong in a NAPI poll. A fault there would be a panic, so @faulty skips that. */
#define AS_IN_POLL(faulty, call)		\
	({					\
		const bool quiet = !(faulty);	\
		typeof(call) result;		\
						\
		if (quiet)			\
			local_bh_disable();	\
		result = (call);		\
		if (quiet)			\
			local_bh_enable();	\
		result;				\
	})

/* Keeps the compiler from seeing the fault, and from reasoning it away. */
#define HIDDEN(value) ({ typeof(value) hidden = (value); OPTIMIZER_HIDE_VAR(hidden); hidden; })

#endif /* KISOLATE_TEST_SAMPLE_H */
