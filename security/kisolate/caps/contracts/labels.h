/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Protection domains. The functions check labels and move capabilities themselves, for the
 * module that they are told is calling.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP (likewise)
 */

static __always_inline struct module *check_self(const struct module *self)
{
	require(self == THIS_MODULE, self, "a module acts for its own domain");
	return THIS_MODULE;
}

/* A name is read more than once, and where secrets are open. */
static __always_inline void check_pd_name(const char *name)
{
	require(is_constant(name), name, "the name is a constant");
}

HARMLESS(kisolate_pd_find);
DIRECT_IMPORT(kisolate_pd_lookup, (const void __low *, address, struct kisolate_object *, object),
	      before(check_object(object)));

DIRECT_IMPORT(__kisolate_pd_alloc,
	      (struct module *, self, size_t, size, gfp_t, flags,
	       enum kisolate_integrity, integrity, const char *, type),
	      before(answer(kisolate_pd_alloc_checked(check_self(self), size, flags, integrity,
						      type))));
DIRECT_IMPORT(__kisolate_pd_alloc_small,
	      (struct module *, self, size_t, size, gfp_t, flags, unsigned long, slot,
	       const char *, type),
	      before(answer(kisolate_pd_alloc_checked(check_self(self), size, flags,
						      slot / __KISOLATE_PD_COLUMNS, type))));
DIRECT_IMPORT(__kisolate_pd_alloc_in,
	      (struct module *, self, int, domain, size_t, size, gfp_t, flags,
	       enum kisolate_integrity, integrity, const char *, type),
	      before(self = check_self(self)));
DIRECT_IMPORT(__kisolate_pd_free, (struct module *, self, const void __low *, object),
	      before(kisolate_pd_free_checked(check_self(self), object, _THIS_IP_); answer(0)));

DIRECT_IMPORT(__kisolate_pd_transfer,
	      (struct module *, self, const void __low *, object, int, domain, gfp_t, flags),
	      before(self = check_self(self)));
DIRECT_IMPORT(__kisolate_pd_use_shared, (struct module *, self, const void __low *, object),
	      before(self = check_self(self)));
DIRECT_IMPORT(__kisolate_pd_validate,
	      (struct module *, self, const void __low *, object, size_t, size, int, sender),
	      before(self = check_self(self)));
DIRECT_IMPORT(__kisolate_pd_endorse,
	      (struct module *, self, const void __low *, object, kisolate_endorser_t, endorser,
	       const void *, context, gfp_t, flags),
	      before(self = check_self(self); check_call(endorser)));
DIRECT_IMPORT(__kisolate_pd_endorse_copy,
	      (struct module *, self, void *, to, const void __low *, object, size_t, size,
	       kisolate_endorser_t, endorser, const void *, context),
	      before(self = check_self(self); check_write(to, size); check_call(endorser)));

DIRECT_IMPORT(__kisolate_pd_set_parent, (struct module *, self, int, parent),
	      before(self = check_self(self)));
DIRECT_IMPORT(__kisolate_pd_grant,
	      (struct module *, self, const char *, entry, kisolate_service_t, service,
	       const char *, grantee),
	      before(self = check_self(self); check_pd_name(entry); check_pd_name(grantee);
		     check_call(service)));
DIRECT_IMPORT(__kisolate_pd_revoke,
	      (struct module *, self, const char *, entry, const char *, grantee),
	      before(self = check_self(self); check_pd_name(entry); check_pd_name(grantee)));
DIRECT_IMPORT(__kisolate_pd_call,
	      (struct module *, self, int, domain, const char *, entry, void *, object,
	       kisolate_endorser_t, endorser, gfp_t, flags),
	      before(self = check_self(self); check_pd_name(entry); check_call(endorser)));

CALLBACK_TYPE(pd_endorser, kisolate_endorser_t,
	      (const void *, content, size_t, size, const void *, context),
	      principal_is(act_for_caller()));
CALLBACK_TYPE(pd_service, kisolate_service_t, (void __low *, request, size_t, size, int, caller));
