/* SPDX-License-Identifier: GPL-2.0 */
/*
 * ALLOCATOR(name, release, expression), with the request in r. allocators.c
 * includes this twice: for the functions, then for their table.
 */
ALLOCATOR(kmalloc, kfree, kmalloc(r->size, r->gfp))
ALLOCATOR(kmalloc_const, kfree, kmalloc(CONST_SIZE, r->gfp))
ALLOCATOR(kmalloc_const_flags, kfree,
	  r->gfp == GFP_ATOMIC ? kmalloc(CONST_SIZE, GFP_ATOMIC) : kmalloc(CONST_SIZE, GFP_KERNEL))
ALLOCATOR(kmalloc_const_large, kfree, kmalloc(CONST_LARGE_SIZE, r->gfp))
ALLOCATOR(kmalloc_node, kfree, kmalloc_node(r->size, r->gfp, 0))
ALLOCATOR(kmalloc_node_const, kfree, kmalloc_node(CONST_SIZE, r->gfp, 0))
ALLOCATOR(kmalloc_node_const_large, kfree, kmalloc_node(CONST_LARGE_SIZE, r->gfp, 0))
ALLOCATOR(kmalloc_track_caller, kfree, kmalloc_track_caller(r->size, r->gfp))
ALLOCATOR(kmalloc_array, kfree, kmalloc_array(r->size / 4, 4, r->gfp))
ALLOCATOR(kzalloc, kfree, kzalloc(r->size, r->gfp))
ALLOCATOR(kzalloc_const, kfree, kzalloc(CONST_SIZE, r->gfp))
ALLOCATOR(kcalloc, kfree, kcalloc(r->size / 4, 4, r->gfp))
ALLOCATOR(krealloc_null, kfree, krealloc(NULL, r->size, r->gfp))
ALLOCATOR(krealloc_grow, kfree, grow(r))
ALLOCATOR(kvmalloc, kvfree, kvmalloc(r->size, r->gfp))
ALLOCATOR(kvzalloc, kvfree, kvzalloc(r->size, r->gfp))
ALLOCATOR(kvrealloc_null, kvfree, kvrealloc(NULL, r->size, r->gfp))
ALLOCATOR(kvrealloc_grow, kvfree, grow_kv(r))

ALLOCATOR(kmemdup, kfree, kmemdup(r->text, r->size, r->gfp))
ALLOCATOR(kmemdup_array, kfree, kmemdup_array(r->text, r->size / 4, 4, r->gfp))
ALLOCATOR(kmemdup_nul, kfree, kmemdup_nul(r->text, r->size - 1, r->gfp))
ALLOCATOR(kvmemdup, kvfree, kvmemdup(r->text, r->size, r->gfp))
ALLOCATOR(kstrdup, kfree, kstrdup(r->text, r->gfp))
ALLOCATOR(kstrdup_const, kfree, kstrdup_const(r->text, r->gfp))
ALLOCATOR(kstrndup, kfree, kstrndup(r->text, r->size - 1, r->gfp))
ALLOCATOR(kstrdup_and_replace, kfree, kstrdup_and_replace(r->text, '/', '!', r->gfp))
ALLOCATOR(kstrdup_quotable, kfree, kstrdup_quotable(r->text, r->gfp))
ALLOCATOR(kstrdup_quotable_cmdline, kfree, fit(r, kstrdup_quotable_cmdline(current, r->gfp)))
ALLOCATOR(kstrdup_quotable_file, kfree, fit(r, program_path(r)))
ALLOCATOR(match_strdup, kfree, whole_match(r))
ALLOCATOR(argv_split, argv, first_word(r))
ALLOCATOR(kasprintf_strarray, strarray, first_numbered(r))
ALLOCATOR(kasprintf, kfree, kasprintf(r->gfp, "%c%s", r->text[0], r->text + 1))
ALLOCATOR(kvasprintf, kfree, format(r, KVASPRINTF, "%s", r->text))
ALLOCATOR(kvasprintf_const, kfree, format(r, KVASPRINTF_CONST, "%s", r->text))

ALLOCATOR(memdup_user, kfree, memdup_user(r->user_text, r->size))
ALLOCATOR(memdup_user_nul, kfree, memdup_user_nul(r->user_text, r->size - 1))
ALLOCATOR(vmemdup_user, kvfree, vmemdup_user(r->user_text, r->size))
ALLOCATOR(strndup_user, kfree, strndup_user(r->user_text, r->size))

ALLOCATOR(bitmap_alloc, by_core, bitmap_alloc(r->size * 8, r->gfp))
ALLOCATOR(bitmap_zalloc, by_core, bitmap_zalloc(r->size * 8, r->gfp))
ALLOCATOR(bitmap_alloc_node, by_core, bitmap_alloc_node(r->size * 8, r->gfp, 0))
ALLOCATOR(bitmap_zalloc_node, by_core, bitmap_zalloc_node(r->size * 8, r->gfp, 0))

ALLOCATOR(devm_kmalloc, devm, devm_kmalloc(device, r->size, r->gfp))
ALLOCATOR(devm_kzalloc, devm, devm_kzalloc(device, r->size, r->gfp))
ALLOCATOR(devm_krealloc, devm, grow_devm(r))
ALLOCATOR(devm_kmemdup, devm, devm_kmemdup(device, r->text, r->size, r->gfp))
ALLOCATOR(devm_kstrdup, devm, devm_kstrdup(device, r->text, r->gfp))
ALLOCATOR(devm_kstrdup_const, devm, devm_kstrdup_const(device, r->text, r->gfp))
ALLOCATOR(devm_kasprintf, devm, devm_kasprintf(device, r->gfp, "%s", r->text))
ALLOCATOR(devm_kvasprintf, devm, format(r, DEVM_KVASPRINTF, "%s", r->text))
ALLOCATOR(devm_bitmap_alloc, devm_bitmap, devm_bitmap_alloc(device, r->size * 8, r->gfp))
ALLOCATOR(devm_bitmap_zalloc, devm_bitmap, devm_bitmap_zalloc(device, r->size * 8, r->gfp))
ALLOCATOR(devres_alloc, devres, devres_alloc(release_nothing, r->size, r->gfp))

ALLOCATOR(kfifo_alloc, kfree, fifo_buffer(r))
ALLOCATOR(sg_alloc_table, kfree, scatterlist(r))
ALLOCATOR(mempool_kmalloc, pool, take(r, mempool_create_kmalloc_pool(1, r->size), false))
ALLOCATOR(mempool_reserve, pool, take(r, mempool_create_kmalloc_pool(1, r->size), true))
ALLOCATOR(mempool_kvmalloc, pool, take(r, mempool_create_kvmalloc_pool(1, r->size), false))
ALLOCATOR(mempool_init, pool, take(r, init_pool(r), false))

#ifdef CONFIG_NET
ALLOCATOR(sock_kmalloc, sk, socket_memory(r))
ALLOCATOR(proto_cache, kfree, kmem_cache_alloc(own_proto.slab, r->gfp))
#endif

ALLOCATOR(own_cache, kfree, kmem_cache_alloc(own_cache, r->gfp))
ALLOCATOR(own_buckets, kfree, kmem_buckets_alloc(own_buckets, r->size, r->gfp))
ALLOCATOR(core, kfree, core_object_alloc(r->size))

TAIL_ALLOCATOR(tail_kmalloc, kfree, kmalloc(r->size, r->gfp))
TAIL_ALLOCATOR(tail_kmalloc_const, kfree, kmalloc(CONST_SIZE, r->gfp))
TAIL_ALLOCATOR(tail_kmemdup, kfree, kmemdup(r->text, r->size, r->gfp))
