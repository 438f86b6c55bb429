// SPDX-License-Identifier: GPL-2.0
/*
 * Every way of allocating that labelled slabs cover, behind one signature.
 *
 * checkpatch: ignore TRAILING_SEMICOLON (the list macros expand to definitions)
 */
#include <net/sock.h>

#include "adapters.h"
#include "core_object.h"

static struct kmem_cache *own_cache;
static kmem_buckets *own_buckets;

#ifdef CONFIG_NET
static struct socket *socket;
static struct proto own_proto = {
	.name = KBUILD_MODNAME "_proto",
	.owner = THIS_MODULE,
	.obj_size = CONST_SIZE,
};

static void *socket_memory(struct request *r)
{
	r->handle = (void *)r->size;
	return sock_kmalloc(socket->sk, r->size, r->gfp);
}

static void release_sk(void *object, void *handle)
{
	sock_kfree_s(socket->sk, object, (size_t)handle);
}

static int network_init(void)
{
	int err = sock_create_kern(&init_net, AF_UNIX, SOCK_DGRAM, 0, &socket);

	if (err)
		return err;
	err = proto_register(&own_proto, true);
	if (err)
		sock_release(socket);
	return err;
}

static void network_exit(void)
{
	proto_unregister(&own_proto);
	sock_release(socket);
}
#else
static int network_init(void) { return 0; }
static void network_exit(void) { }
#endif

#define ALLOCATOR(name, release, ...)						\
	static noinline void *via_##name(struct request *r)			\
	{									\
		void *object = (void *)(__VA_ARGS__);				\
										\
		barrier();	/* Not a tail call. */				\
		return object;							\
	}									\
	static const struct allocator allocator_##name = {			\
		#name, via_##name, release_##release				\
	};
#define TAIL_ALLOCATOR(name, release, ...)					\
	static noinline void *via_##name(struct request *r)			\
	{									\
		return __VA_ARGS__;						\
	}									\
	static const struct allocator allocator_##name = {			\
		#name, via_##name, release_##release				\
	};
#include "allocator_list.h"
#undef ALLOCATOR
#undef TAIL_ALLOCATOR

#define ALLOCATOR(name, ...)		(&allocator_##name),
#define TAIL_ALLOCATOR(name, ...)	(&allocator_##name),
static const struct allocator *const allocators[] = {
#include "allocator_list.h"
};

const struct allocator *allocator_find(const char *name)
{
	for (int i = 0; i < ARRAY_SIZE(allocators); i++) {
		if (!strcmp(name, allocators[i]->name))
			return allocators[i];
	}
	return NULL;
}

int allocators_init(void)
{
	int err = network_init();

	if (err)
		return err;
	device = root_device_register(KBUILD_MODNAME);
	if (IS_ERR(device)) {
		network_exit();
		return PTR_ERR(device);
	}

	/* Nothing about this cache keeps a stock kernel from merging it. */
	own_cache = kmem_cache_create(KBUILD_MODNAME "_own", CONST_SIZE, 0, 0, NULL);
	own_buckets = kmem_buckets_create(KBUILD_MODNAME "_buckets", 0, 0, 0, NULL);
	if (own_cache && own_buckets)
		return 0;

	allocators_exit();
	return -ENOMEM;
}

void allocators_exit(void)
{
	/* The kernel has no kmem_buckets_destroy(). */
	if (!ZERO_OR_NULL_PTR(own_buckets)) {
		for (int i = 0; i < ARRAY_SIZE(*own_buckets); i++)
			kmem_cache_destroy((*own_buckets)[i]);
		kfree(own_buckets);
	}
	kmem_cache_destroy(own_cache);
	root_device_unregister(device);
	network_exit();
}
