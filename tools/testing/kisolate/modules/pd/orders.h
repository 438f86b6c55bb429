/* SPDX-License-Identifier: GPL-2.0 */
/* What a test can tell an agent to do. The selftests include this too. */
#ifndef KISOLATE_TEST_ORDERS_H
#define KISOLATE_TEST_ORDERS_H

/* Most are one call of <kisolate/pd.h>. An endorser accepts one value of the first byte. */
enum pd_op {
	PD_NOTHING,
	PD_FIND,		/* name */
	PD_SELF,
	PD_ALLOC,		/* size, integrity, enum pd_flags */
	PD_NEW,
	PD_PAGES,		/* order */
	PD_ALLOC_IN,		/* domain, size, integrity */
	PD_FREE,		/* object */
	PD_TRANSFER,		/* object, domain */
	PD_DEGRADE,		/* object */
	PD_ENDORSE,		/* object, accepted value */
	PD_ENDORSE_COPY,	/* object, accepted value, size, destination or 0 */
	PD_FILL,		/* address, value, size, result */
	PD_USE_SHARED,		/* object */
	PD_LOOKUP,		/* address, destination or 0 */
	PD_VALIDATE,		/* object, size, sender */
	PD_GRANT,		/* entry, grantee, enum pd_function */
	PD_REVOKE,		/* entry, grantee */
	PD_CALL,		/* domain, entry, object, accepted value or PD_NONE */
	PD_SET_PARENT,		/* domain */
	PD_HOARD,		/* size, count: allocates a chain, and returns its head */
	PD_FREE_HOARD,		/* head */
	PD_KMALLOC,		/* size */
	PD_KFREE,		/* object */
	PD_NEW_INSTANCE,
	PD_AS_INSTANCE,		/* instance: runs the order that the desk holds for services */
};

enum pd_flags { PD_PLAIN, PD_ZEROED, PD_NO_WAIT, PD_DMA_ZONE };

/* The first runs the order that the desk holds for it. The last is not the agent's. */
enum pd_function { PD_SERVE, PD_ECHO, PD_FOREIGN };

#define PD_ECHOED	77
#define PD_RECORD_SIZE	40
#define PD_COPY_SIZE	64

/* A NULL name or endorser; and a name that is not constant, or another module's endorser. */
#define PD_NONE		(-1L)
#define PD_FORGED	(-2L)
/* As the first argument of a service's order, the copy that it was lent. */
#define PD_REQUEST	(-3L)

/* A name is passed as an offset into this, so that it is a constant of the agent's. */
#define PD_NAMES									\
	"kernel\0kisolate_desk\0kisolate-desk\0kisolate_absent\0"			\
	"kisolate_plain_a\0kisolate_plain_b\0kisolate_plain_c\0"			\
	"kisolate_caps_a\0kisolate_caps_b\0kisolate_caps_c\0"				\
	"kisolate-plain-b\0kisolate-caps-b\0"						\
	"serve\0echo\0Az09_-.\0a b\0a\nb\0a/b\0*\0"					\
	"xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx"

#endif /* KISOLATE_TEST_ORDERS_H */
