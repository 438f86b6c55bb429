// SPDX-License-Identifier: GPL-2.0
/*
 * Passing objects between labels. A page has one label, so each of these copies. The
 * endorser sees a copy that no other domain can write.
 */

#include "caps/labelled.h"
#include "object.h"

/* The copy keeps the object's history. Nobody has capabilities for it yet. */
static bool copy_object(struct kisolate_place *to, const struct kisolate_place *from,
			struct kisolate_owner *owner, enum kisolate_integrity integrity, int sender,
			gfp_t flags)
{
	struct kisolate_record history = from->copy;

	history.domains = (u32)sender << KISOLATE_SENDER_SHIFT | (u16)history.domains;
	if (!kisolate_make_object(to, owner, from->size, integrity, flags, history))
		return false;
	memcpy(to->base, from->base, from->size);
	return true;
}

static int send(struct kisolate_place *to, const struct kisolate_place *from,
		struct kisolate_owner *sender, struct kisolate_owner *receiver, gfp_t flags)
{
	const bool is_shared = receiver == kisolate_shared_owner;

	if (!copy_object(to, from, receiver, is_shared ? KISOLATE_SHARED : KISOLATE_LOW, sender->id,
			 flags))
		return -ENOMEM;

	if (is_shared || receiver == sender ?
	    kisolate_caps_give_caller(sender->domain, to->base, to->size, flags) :
	    kisolate_caps_give(receiver->domain, to->base, to->size, flags))
		return 0;
	kisolate_free_object(to);
	return -ENOMEM;
}

void __low *__kisolate_pd_transfer(struct module *self, const void __low *object, int domain,
				   gfp_t flags)
{
	const struct kisolate_request request = KISOLATE_REQUEST(self, "transfer of");
	struct kisolate_place from, to;
	int err;

	guard(kisolate_secrets)();
	if (!kisolate_claim(&request, object, &from))
		return (void __low __force *)ERR_PTR(-EINVAL);

	scoped_guard(srcu, &kisolate_pd_srcu) {
		struct kisolate_owner *receiver =
			domain ? kisolate_owner_by_id(domain) : request.self;

		err = receiver ? send(&to, &from, request.self, receiver, flags) : -ENOENT;
	}
	if (err) {
		kisolate_set_busy(&from, false);
		return (void __low __force *)ERR_PTR(err);
	}
	kisolate_free_object(&from);
	return (void __low __force *)to.base;
}
EXPORT_SYMBOL_GPL(__kisolate_pd_transfer);

void *__kisolate_pd_endorse(struct module *self, const void __low *object,
			    kisolate_endorser_t endorser, const void *context, gfp_t flags)
{
	const struct kisolate_request request = KISOLATE_REQUEST(self, "endorsement of");
	struct kisolate_place from, to;
	int err = -ENOMEM;

	guard(kisolate_secrets)();
	if (!endorser || !kisolate_claim(&request, object, &from))
		return ERR_PTR(-EINVAL);

	if (copy_object(&to, &from, request.self, KISOLATE_HIGH, kisolate_sender_of(&from),
			flags)) {
		kisolate_set_busy(&to, true);
		if (!endorser(to.base, to.size, context)) {
			err = -EBADMSG;
		} else if (kisolate_caps_give_caller(request.self->domain, to.base, to.size,
						     flags)) {
			kisolate_set_busy(&to, false);
			kisolate_free_object(&from);
			return to.base;
		}
		kisolate_free_object(&to);
	}
	kisolate_set_busy(&from, false);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(__kisolate_pd_endorse);

static int read_low(const struct kisolate_request *request, void *to, const void __low *object,
		    size_t size)
{
	struct kisolate_place from;

	guard(kisolate_secrets)();
	if (!kisolate_find_start(request, object, &from))
		return -EINVAL;
	if (from.integrity != KISOLATE_SHARED && !kisolate_controls_object(request->self, &from))
		kisolate_refuse_label(request, from.base, from.owner,
				      "only its owner or an ancestor of that may");
	if (from.size != size)
		return -EMSGSIZE;

	memmove(to, from.base, size);
	return 0;
}

int __kisolate_pd_endorse_copy(struct module *self, void *to, const void __low *object,
			       size_t size, kisolate_endorser_t endorser, const void *context)
{
	const struct kisolate_request request = KISOLATE_REQUEST(self, "endorsement of");
	int err = endorser ? read_low(&request, to, object, size) : -EINVAL;

	if (!err && !endorser(to, size, context))
		err = -EBADMSG;
	if (err)
		memset(to, 0, size);
	return err;
}
EXPORT_SYMBOL_GPL(__kisolate_pd_endorse_copy);

bool __kisolate_pd_validate(struct module *self, const void __low *object, size_t size, int sender)
{
	const void *address = (const void __force *)object;
	struct kisolate_place place;

	guard(kisolate_secrets)();
	return kisolate_find_object(address, &place) && place.base == address &&
	       place.size == size && kisolate_sender_of(&place) == sender &&
	       (place.integrity == KISOLATE_SHARED ||
		(place.integrity == KISOLATE_LOW && place.owner == kisolate_owner_of(self)));
}
EXPORT_SYMBOL_GPL(__kisolate_pd_validate);

/* All memory is had before the service runs, so that its work is never lost for want of any. */
static long lend(struct kisolate_owner *caller, struct kisolate_owner *callee,
		 kisolate_service_t service, const struct kisolate_place *original,
		 kisolate_endorser_t endorser, gfp_t flags)
{
	struct kisolate_place loan, reply;
	long result = -ENOMEM;

	if (endorser &&
	    !kisolate_make_object(&reply, caller, original->size, KISOLATE_LOW, flags,
				  original->copy))
		return -ENOMEM;
	if (endorser)
		kisolate_set_busy(&reply, true);

	if (!send(&loan, original, caller, callee, flags)) {
		kisolate_set_busy(&loan, true);
		result = service((void __low __force *)loan.base, loan.size, caller->id);
		if (endorser)
			memcpy(reply.base, loan.base, loan.size);
		kisolate_free_object(&loan);
	}
	if (!endorser)
		return result;

	if (result >= 0 && !endorser(reply.base, reply.size, original->base))
		result = -EBADMSG;
	if (result >= 0)
		memcpy(original->base, reply.base, reply.size);
	kisolate_free_object(&reply);
	return result;
}

long __kisolate_pd_call(struct module *self, int domain, const char *entry, void *object,
			kisolate_endorser_t endorser, gfp_t flags)
{
	struct kisolate_request request = KISOLATE_REQUEST(self, "call to");
	struct kisolate_place original;
	struct kisolate_owner *callee;
	kisolate_service_t service;
	long result = -ENOENT;
	bool granted;

	/* The checks come before the reference, which an oops would keep for ever. */
	service = kisolate_find_service(request.self, domain, entry, &granted);
	if (!service)
		return -ENOENT;
	if (!granted)
		kisolate_refuse_label(&request, service, NULL,
				      "the entry point is not granted to this domain");

	guard(kisolate_secrets)();
	request.attempted = "loan of";
	if (object && !kisolate_claim(&request, __kisolate_pd_any(object), &original))
		return -EINVAL;
	if (object && original.integrity != KISOLATE_HIGH &&
	    original.integrity != KISOLATE_SECRET) {
		kisolate_set_busy(&original, false);
		kisolate_refuse_label(&request, object, original.owner,
				      "only a high object is lent");
		return -EINVAL;
	}

	callee = kisolate_owner_pin(domain);
	if (callee) {
		result = object ? lend(request.self, callee, service, &original, endorser, flags) :
				  service(NULL, 0, request.self->id);
		kisolate_owner_unpin(callee);
	}
	if (object)
		kisolate_set_busy(&original, false);
	return result;
}
EXPORT_SYMBOL_GPL(__kisolate_pd_call);
