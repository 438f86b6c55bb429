// SPDX-License-Identifier: GPL-2.0
/*
 * Puts a missing capability into words, and hands it to the report path.
 *
 * checkpatch: ignore AVOID_BUG (the oops policy asks for one)
 */

#include <linux/bug.h>
#include <linux/export.h>
#include <linux/sched/task_stack.h>
#include <linux/string_choices.h>

#include "core/domain.h"
#include "core/report.h"
#include "facts.h"
#include "frame.h"
#include "refuse.h"

#define NAME_SIZE	(MODULE_NAME_LEN + sizeof_field(struct kisolate_principal, label) + 4)
#define PHRASE_SIZE	64

static const char *describe(char *text, const struct kisolate_principal *principal)
{
	if (!principal)
		return NULL;

	snprintf(text, NAME_SIZE, "%s (%s)",
		 kisolate_domain_name(kisolate_confinement_of(principal)->domain),
		 principal->label);
	return text;
}

static const struct kisolate_principal *acting(void)
{
	return current->kisolate_frame ? kisolate_current_principal() : NULL;
}

static bool is_anyones(u32 entry, u16 bytes, void *unused)
{
	return kisolate_entry_bytes(entry) & bytes ||
	       (kisolate_entry_type(entry) && bytes & BIT(kisolate_entry_offset(entry)));
}

static void describe_object(char *text, size_t size, const struct kisolate_violation *violation)
{
	const void *target = (void *)violation->target;
	size_t offset;
	const struct kmem_cache *cache = kisolate_cache_of(target, &offset);

	if (cache)
		snprintf(text, size, "offset %zu of a %s object", offset,
			 kisolate_cache_name(cache));
	else if (object_is_on_stack(target))
		strscpy(text, "a buffer on a caller's stack", size);
	else
		strscpy(text, "it", size);
}

/* What is missing had to come with the callback that is running, or from an import. */
static void point_at_contract(char *text, size_t size, const struct kisolate_violation *violation)
{
	const struct kisolate_frame *frame = current->kisolate_frame;
	char object[PHRASE_SIZE];

	describe_object(object, sizeof(object), violation);
	if (!frame)
		strscpy(text, "the function that was called has no gate", size);
	else if (violation->kind == KISOLATE_KIND_CALL)
		strscpy(text, "a CALL_OUT() for its prototype has to vouch for it", size);
	else
		snprintf(text, size, "the contract in %ps, or of an import, has to give %s",
			 frame->gate, object);
}

static void point_at_rule(char *text, size_t size, const struct kisolate_violation *violation)
{
	snprintf(text, size, "the contract in %ps has this rule", (void *)violation->ip);
}

/* The owner is whoever holds something at @key. Returns whether to go on. */
static bool report(struct kisolate_violation *violation, const struct kisolate_principal *principal,
		   unsigned long key)
{
	char principal_name[NAME_SIZE], owner_name[NAME_SIZE];
	u32 entry;

	guard(preempt)();
	entry = kisolate_find_entry((void *)key, 1, is_anyones, NULL);
	violation->owner = describe(owner_name, kisolate_principals[kisolate_entry_id(entry)]);
	violation->principal = describe(principal_name, principal) ?: "none: no gate led here";
	if (principal)
		violation->culprit = kisolate_confinement_of(principal)->domain;
	return kisolate_report(violation);
}

static void refuse(struct kisolate_violation *violation, unsigned long key)
{
	if (!report(violation, acting(), key))
		BUG();
}

void kisolate_refuse_write_at(unsigned long ip, const void *start, size_t size)
{
	const unsigned long port = start - kisolate_in_space(KISOLATE_SPACE_PORTS, 0);
	char attempted[PHRASE_SIZE];
	struct kisolate_violation violation = {
		.kind = KISOLATE_KIND_WRITE,
		.ip = ip,
		.attempted = attempted,
		.target = (unsigned long)start,
		.rule = "the principal lacks WRITE for these bytes",
		.explain = point_at_contract,
	};

	if (port <= U16_MAX) {
		snprintf(attempted, sizeof(attempted), "access to I/O port %#lx", port);
		violation.no_target = true;
	} else {
		snprintf(attempted, sizeof(attempted), "write of %zu byte%s to", size,
			 str_plural(size));
	}
	refuse(&violation, violation.target);
}

void kisolate_refuse_write(const void *start, size_t size)
{
	kisolate_refuse_write_at(_RET_IP_, start, size);
}
EXPORT_SYMBOL(kisolate_refuse_write);

static void refuse_use(unsigned long ip, const void *object, unsigned long key, const char *rule,
		       typeof(point_at_contract) *explain)
{
	refuse(&(struct kisolate_violation){
		.kind = KISOLATE_KIND_REF,
		.ip = ip,
		.attempted = "use of",
		.target = (unsigned long)object,
		.rule = rule,
		.explain = explain,
	}, key);
}

void kisolate_refuse_ref(enum kisolate_ref type, const char *name, const void *object)
{
	char rule[PHRASE_SIZE];

	snprintf(rule, sizeof(rule), "the principal lacks REF(%s) for it",
		 name + str_has_prefix(name, "KISOLATE_REF_"));
	refuse_use(_RET_IP_, object, kisolate_ref_key(type, object), rule, point_at_contract);
}
EXPORT_SYMBOL(kisolate_refuse_ref);

void kisolate_refuse_argument(const void *object, const char *rule)
{
	refuse_use(_RET_IP_, object, (unsigned long)object, rule, point_at_rule);
}
EXPORT_SYMBOL(kisolate_refuse_argument);

void kisolate_refuse_call(unsigned long ip, const void *target)
{
	refuse(&(struct kisolate_violation){
		.kind = KISOLATE_KIND_CALL,
		.ip = ip,
		.attempted = "call to",
		.target = (unsigned long)target,
		.rule = "the principal lacks CALL for it",
		.explain = point_at_contract,
	}, 0);
}
EXPORT_SYMBOL(kisolate_refuse_call);

bool kisolate_report_origin(unsigned long ip, const struct kisolate_principal *writer,
			    const void *target)
{
	return report(&(struct kisolate_violation){
		.kind = KISOLATE_KIND_CALL,
		.ip = ip,
		.attempted = "call to",
		.target = (unsigned long)target,
		.rule = "the principal can write the pointer, but lacks CALL for its target",
	}, writer, 0);
}

void kisolate_refuse_gate_return(void)
{
	refuse(&(struct kisolate_violation){
		.kind = KISOLATE_KIND_CFI_RETURN,
		.ip = _RET_IP_,
		.attempted = "return to",
		.target = _RET_IP_,
		.rule = "only the call that a gate made returns to it",
	}, 0);
	BUG();
}
EXPORT_SYMBOL(kisolate_refuse_gate_return);
