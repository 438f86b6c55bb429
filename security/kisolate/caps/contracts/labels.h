/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Protection domains. The functions check labels and move capabilities themselves, for the
 * module that they are told is calling.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP (likewise)
 * checkpatch: ignore MACRO_ARG_REUSE,MULTISTATEMENT_MACRO_USE_DO_WHILE (it makes a contract)
 * checkpatch: ignore COMPLEX_MACRO (likewise)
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

#define PD_IMPORT(function, list, ...)						\
	DIRECT_IMPORT(function, (struct module *, self, __EXPAND list),		\
		      before(self = check_self(self)) __VA_ARGS__)

HARMLESS(kisolate_pd_find);
DIRECT_IMPORT(kisolate_pd_lookup, (const void __low *, address, struct kisolate_object *, object),
	      before(check_object(object)));

PD_IMPORT(__kisolate_pd_alloc,
	  (size_t, size, gfp_t, flags, enum kisolate_integrity, integrity, const char *, type),
	  before(answer(kisolate_pd_alloc_checked(self, size, flags, integrity, type))));
PD_IMPORT(__kisolate_pd_free, (const void __low *, object),
	  before(kisolate_pd_free_checked(self, object); answer(0)));
PD_IMPORT(__kisolate_pd_alloc_in,
	  (int, domain, size_t, size, gfp_t, flags, enum kisolate_integrity, integrity,
	   const char *, type));
PD_IMPORT(__kisolate_pd_transfer, (const void __low *, object, int, domain, gfp_t, flags));
PD_IMPORT(__kisolate_pd_use_shared, (const void __low *, object));
PD_IMPORT(__kisolate_pd_validate, (const void __low *, object, size_t, size, int, sender));
PD_IMPORT(__kisolate_pd_set_parent, (int, parent));

PD_IMPORT(__kisolate_pd_endorse,
	  (const void __low *, object, kisolate_endorser_t, endorser, const void *, context,
	   gfp_t, flags),
	  before(check_call(endorser)));
PD_IMPORT(__kisolate_pd_endorse_copy,
	  (void *, to, const void __low *, object, size_t, size, kisolate_endorser_t, endorser,
	   const void *, context),
	  before(check_write(to, size); check_call(endorser)));

PD_IMPORT(__kisolate_pd_grant,
	  (const char *, entry, kisolate_service_t, service, const char *, grantee),
	  before(check_pd_name(entry); check_pd_name(grantee); check_call(service)));
PD_IMPORT(__kisolate_pd_revoke, (const char *, entry, const char *, grantee),
	  before(check_pd_name(entry); check_pd_name(grantee)));
PD_IMPORT(__kisolate_pd_call,
	  (int, domain, const char *, entry, void *, object, kisolate_endorser_t, endorser,
	   gfp_t, flags),
	  before(check_pd_name(entry); check_call(endorser)));

CALLBACK_TYPE(pd_endorser, kisolate_endorser_t,
	      (const void *, content, size_t, size, const void *, context),
	      principal_is(act_for_caller()));
CALLBACK_TYPE(pd_service, kisolate_service_t, (void __low *, request, size_t, size, int, caller));
