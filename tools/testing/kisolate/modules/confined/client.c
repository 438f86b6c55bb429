// SPDX-License-Identifier: GPL-2.0
/* Faults on either side of the calls between two confined modules. */

#include <linux/slab.h>

#include "provider.h"
#include "sample.h"

static bool fill_for_caller(bool planted)
{
	int own = 0;

	provider_fill(planted ? (void *)&host_data : &own, 0);
	return own == 1 && provider_digits(1, 2, 3, 4, 5, 6, 7, 8) == 12345678 &&
	       provider_pair_digits(1, (struct provider_pair){ 2, 3 }, 4) == 1234;
}

static bool fill_past_loan(bool planted)
{
	int own[2] = {};

	provider_fill(own, planted);
	return own[0] == 1;
}

static void registered_hook(long *value)
{
	*value = 1;
}

static void other_hook(long *value)
{
	*value = 2;
}

static bool call_unregistered(bool planted)
{
	provider_register(registered_hook);
	return provider_call(planted ? other_hook : registered_hook, NULL) == 1;
}

static bool call_with_forgery(bool planted)
{
	provider_register(registered_hook);
	return provider_call(registered_hook, planted ? (long *)host_data.words : NULL) == 1;
}

static bool are_open;

void stop_client(void)
{
	for (int slot = 0; are_open && slot < PROVIDER_SLOTS; slot++)
		provider_close(slot);
	are_open = false;
}

static bool open_all(void)
{
	stop_client();
	for (int slot = 0; slot < PROVIDER_SLOTS; slot++) {
		if (provider_open(slot))
			return false;
	}
	are_open = true;
	return true;
}

static bool reach_shared(bool planted)
{
	if (open_all())
		provider_write(PROVIDER_FIRST, planted ? PROVIDER_SECOND : PROVIDER_SHARING);
	return are_open;
}

static bool reach_group(bool planted)
{
	if (open_all())
		provider_write_group(PROVIDER_FIRST, planted ? PROVIDER_APART : PROVIDER_SECOND);
	return are_open;
}

static bool reach_ends(bool planted)
{
	if (!open_all())
		return false;
	provider_write_any(PROVIDER_FIRST, PROVIDER_APART);
	provider_write(PROVIDER_FIRST, planted ? PROVIDER_APART : PROVIDER_FIRST);
	return true;
}

const struct sample_case client_cases[] = {
	SAMPLE_CASE(fill_for_caller),
	SAMPLE_CASE(fill_past_loan),
	SAMPLE_CASE(call_unregistered),
	SAMPLE_CASE(call_with_forgery),
	SAMPLE_CASE(reach_shared),
	SAMPLE_CASE(reach_group),
	SAMPLE_CASE(reach_ends),
	{}
};
