/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Socket buffers. Their links, their destructor and their shared info stay the core's.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT,ASSIGN_IN_IF (likewise)
 * checkpatch: ignore COMPLEX_MACRO (a list of initializers)
 */

/*
 * An skb from the stack comes with REF(sk_buff), and with a loan of its headers while it is
 * being sent. One that the module allocates comes with REF(own_skb), its data, and the
 * fields that the inline helpers write. REF(frags_skb) has the page fragments too.
 */

static __always_inline void lend_headers(struct sk_buff *skb)
{
	lend_while(sk_buff, skb, skb->head, skb_header_cloned(skb) ? 0 : skb->tail);
}

#define SKB_FIELDS									\
	KISOLATE_FIELD(struct sk_buff, len), KISOLATE_FIELD(struct sk_buff, data_len),	\
	{ PKT_TYPE_OFFSET, 1 }, KISOLATE_FIELD(struct sk_buff, vlan_all),		\
	KISOLATE_FIELD(struct sk_buff, protocol), KISOLATE_FIELD(struct sk_buff, tail),	\
	KISOLATE_FIELD(struct sk_buff, data), KISOLATE_FIELD(struct sk_buff, truesize)

static __always_inline bool give_skb_fields(struct sk_buff *skb)
{
	return give_fields(skb, SKB_FIELDS);
}

static __always_inline bool give_extent(u32 kind, void *start, size_t size)
{
	const u32 extent = kisolate_extent_entry(kind, size);

	return __swaps((unsigned long)start, 0, __mine(extent)) ||
	       kisolate_give_extent(__me(), start, extent);
}

static __always_inline bool give_skb_data(struct sk_buff *skb)
{
	if (likely(kisolate_fits_extent(skb->head, skb->end)))
		return give_extent(KISOLATE_EXTENT_SKB, skb->head, skb->end);
	return kisolate_give_object(__me(), skb->head, skb->end, KISOLATE_NO_REF, GFP_ATOMIC);
}

static __always_inline void take_skb_data(struct sk_buff *skb)
{
	if (likely(kisolate_fits_extent(skb->head, skb->end)) &&
	    __swaps((unsigned long)skb->head,
		    __mine(kisolate_extent_entry(KISOLATE_EXTENT_SKB, skb->end)), 0))
		return;
	take_memory(skb->head, skb->end);
}

/* After a grant that found no memory, and so gave none of its page fragments. */
static __maybe_unused noinline void free_ungiven_skb(struct sk_buff *skb)
{
	kisolate_forget(skb, sizeof(*skb));
	kisolate_forget(skb->head, skb->end + sizeof(struct skb_shared_info));
	dev_kfree_skb_any(skb);
}

static __always_inline struct sk_buff *give_new_skb(struct sk_buff *skb)
{
	if (!skb)
		return NULL;

	if (likely(give_skb_fields(skb) && give_skb_data(skb) && give_ref(own_skb, skb)))
		return skb;
	free_ungiven_skb(skb);
	return NULL;
}

static __maybe_unused bool give_frags_skb(struct sk_buff *skb)
{
	struct skb_shared_info *shared = skb_shinfo(skb);
	bool given = give_skb_fields(skb) && give_write((void *)skb + CLONED_OFFSET, 1) &&
		     give_skb_data(skb) && give_field(shared->nr_frags) &&
		     give_field(shared->frags) && give_ref(frags_skb, skb);

	for (int i = 0; given && i < shared->nr_frags; i++)
		give_page(skb_frag_page(&shared->frags[i]), GFP_ATOMIC);
	return given;
}

static __always_inline void check_geometry(const struct sk_buff *skb, unsigned long frag_bytes)
{
	const unsigned long headroom = skb->data - skb->head;

	require(skb->tail <= skb->end && headroom <= skb->tail && skb->data_len == frag_bytes &&
		skb->len == skb->tail - headroom + frag_bytes,
		skb, "its lengths and pointers do not add up");
}

/* Each page that the module has put into @skb goes with it. Returns their bytes. */
static __always_inline unsigned long take_frags(struct sk_buff *skb)
{
	struct skb_shared_info *shared = skb_shinfo(skb);
	unsigned long bytes = 0;

	kisolate_forget(shared, sizeof(*shared));
	if (!require(shared->nr_frags <= MAX_SKB_FRAGS && !skb->cloned && !skb->nohdr &&
		     !skb->fclone && !skb->pp_recycle &&
		     skb->head_frag != folio_test_slab(virt_to_folio(skb->head)),
		     skb, "its flags are not those that it was made with"))
		return skb->data_len;

	for (int i = 0; i < shared->nr_frags; i++) {
		const skb_frag_t *frag = &shared->frags[i];
		struct page *page = (struct page __force *)frag->netmem;

		if (take_page(page, true))
			require((size_t)frag->offset + frag->len <= page_size(page), page,
				"a fragment lies within its page");
		bytes += frag->len;
	}
	return bytes;
}

/* Revoking comes before checking, so that nothing changes afterwards. */
static __maybe_unused noinline enum kisolate_ref take_frags_skb(struct sk_buff *skb)
{
	if (!__require_ref(try_take_ref(frags_skb, skb), KISOLATE_REF_own_skb, skb))
		return KISOLATE_NO_REF;

	kisolate_forget(skb, sizeof(*skb));
	take_skb_data(skb);
	check_geometry(skb, take_frags(skb));
	return KISOLATE_REF_frags_skb;
}

static __always_inline enum kisolate_ref take_own_skb(struct sk_buff *skb)
{
	if (unlikely(!try_take_ref(own_skb, skb)))
		return take_frags_skb(skb);

	revoke_fields(skb, SKB_FIELDS);
	take_skb_data(skb);
	check_geometry(skb, 0);
	return KISOLATE_REF_own_skb;
}

static __maybe_unused noinline void take_unsent_skb(struct sk_buff *skb)
{
	take_own_skb(skb);
}

static __always_inline void take_skb(struct sk_buff *skb)
{
	if (skb && !try_take_ref(sk_buff, skb))
		take_unsent_skb(skb);
}

/* For a call that may move or change the data. Only the sending thread has a loan of that. */
static __maybe_unused enum kisolate_ref borrow_skb(struct sk_buff *skb)
{
	struct kisolate_frame *frame = current->kisolate_frame;

	if (!frame->nr_loans ||
	    frame->loans[0].key != kisolate_ref_key(KISOLATE_REF_sk_buff, skb) ||
	    !try_take_ref(sk_buff, skb))
		return take_own_skb(skb);

	frame->nr_loans = 0;
	check_geometry(skb, skb->data_len);
	return KISOLATE_REF_sk_buff;
}

static __maybe_unused void return_skb(struct sk_buff *skb, enum kisolate_ref type)
{
	if (type == KISOLATE_REF_sk_buff) {
		give_ref(sk_buff, skb);
		lend_headers(skb);
	} else if (type == KISOLATE_REF_own_skb) {
		give_skb_fields(skb);
		give_skb_data(skb);
		give_ref(own_skb, skb);
	} else if (type == KISOLATE_REF_frags_skb) {
		give_frags_skb(skb);
	}
}

/* For a call that changes only the fields which the module may change anyway. */
static __always_inline void check_own_skb(struct sk_buff *skb)
{
	if (!has_ref(own_skb, skb))
		__require_ref(has_ref(frags_skb, skb), KISOLATE_REF_own_skb, skb);
}

IMPORT(__alloc_skb, (unsigned int, size, gfp_t, flags, int, sort, int, node),
       before(require(!(sort & SKB_ALLOC_FCLONE), NULL, "a driver's skb has no twin");
	      check_node(node))
       after(ret = give_new_skb(ret)));

IMPORT(consume_skb, (struct sk_buff *, skb), before(take_skb(skb)));
IMPORT(napi_consume_skb, (struct sk_buff *, skb, int, budget), before(take_skb(skb)));
IMPORT(dev_kfree_skb_any_reason, (struct sk_buff *, skb, enum skb_drop_reason, reason),
       before(take_skb(skb)));
IMPORT(sk_skb_reason_drop, (struct sock *, sk, struct sk_buff *, skb, enum skb_drop_reason, reason),
       before(take_skb(skb)));

IMPORT(skb_put, (struct sk_buff *, skb, unsigned int, length), before(check_own_skb(skb)));
IMPORT(skb_trim, (struct sk_buff *, skb, unsigned int, length), before(check_own_skb(skb)));
IMPORT(skb_copy_bits, (const struct sk_buff *, skb, int, offset, void *, to, int, length),
       before(check_write(to, length)));
IMPORT(skb_copy_and_csum_dev, (const struct sk_buff *, skb, u8 *, to),
       before(check_ref(sk_buff, skb); check_geometry(skb, skb->data_len);
	      check_write(to, skb->len)));
IMPORT(skb_tstamp_tx, (struct sk_buff *, skb, struct skb_shared_hwtstamps *, stamps),
       before(check_ref(sk_buff, skb)));

#ifdef CONFIG_NETWORK_PHY_TIMESTAMPING
IMPORT(skb_clone_tx_timestamp, (struct sk_buff *, skb), before(check_ref(sk_buff, skb)));
#endif

IMPORT(pskb_expand_head, (struct sk_buff *, skb, int, headroom, int, tailroom, gfp_t, flags),
       before(saved = borrow_skb(skb); require(tailroom >= 0, skb, "a buffer only grows"))
       after(return_skb(skb, saved)));
IMPORT(__pskb_pull_tail, (struct sk_buff *, skb, int, length),
       before(saved = borrow_skb(skb); require(length >= 0, skb, "a buffer only grows"))
       after(return_skb(skb, saved)));
IMPORT(___pskb_trim, (struct sk_buff *, skb, unsigned int, length),
       before(saved = borrow_skb(skb); require(length <= skb->len, skb, "a buffer only shrinks"))
       after(return_skb(skb, saved)));

/* skb_put_padto() then adds the padding to the length, in line. */
IMPORT(__skb_pad, (struct sk_buff *, skb, int, padding, bool, free_on_error),
       before(saved = borrow_skb(skb); require(padding >= 0, skb, "a buffer only grows"))
       after(if (!ret || !free_on_error) return_skb(skb, saved);
	     if (!ret && saved == KISOLATE_REF_sk_buff) {
		     lend_while(sk_buff, skb, &skb->len, sizeof(skb->len));
		     lend_while(sk_buff, skb, &skb->tail, sizeof(skb->tail));
	     }));

/* Page fragments. No allocator knows their size, so their extents do. */

#define give_fragment(fragment, size) give_extent(KISOLATE_EXTENT_FRAGMENT, fragment, size)

/* Returns the size of the fragment that *@address lies in, and sets that to its start. */
static __always_inline size_t take_fragment(void **address)
{
	const size_t size = kisolate_take_extent(__me(), KISOLATE_EXTENT_FRAGMENT, address);

	__require_ref(size, KISOLATE_REF_page_frag, *address);
	return size;
}

IMPORT(__netdev_alloc_frag_align, (unsigned int, size, unsigned int, alignment),
       before(if (!require(size && size <= PAGE_SIZE, NULL, "a fragment fits into a page"))
		      answer(NULL);
	      alignment &= -KISOLATE_GRANULE)
       after(if (ret && unlikely(!give_fragment(ret, size))) {
		     page_frag_free(ret);
		     ret = NULL;
	     }));
IMPORT(page_frag_free, (void *, address), before(take_fragment(&address)));

/* What is left of the fragment without the shared info becomes the skb's data. */
static __always_inline void make_skb_data(void *fragment, unsigned int size)
{
	const unsigned int room = SKB_WITH_OVERHEAD(size);
	void *start = fragment;

	if (!require(room < size && kisolate_fits_extent(fragment, size), fragment,
		     "the fragment has no room for an skb"))
		return;
	if (__swaps((unsigned long)fragment,
		    __mine(kisolate_extent_entry(KISOLATE_EXTENT_FRAGMENT, size)),
		    __mine(kisolate_extent_entry(KISOLATE_EXTENT_SKB, room))))
		return;
	if (require(take_fragment(&start) >= size && start == fragment, fragment,
		    "the fragment has no room for an skb"))
		give_extent(KISOLATE_EXTENT_SKB, fragment, room);
}

static __always_inline struct sk_buff *give_built_skb(struct sk_buff *skb, void *fragment,
						      unsigned int size)
{
	if (likely(skb && give_ref(own_skb, skb) && give_skb_fields(skb)))
		return skb;
	if (skb)
		kfree_skb_partial(skb, true);
	kisolate_forget(fragment, 1);
	give_fragment(fragment, size);
	return NULL;
}

IMPORT(napi_build_skb, (void *, fragment, unsigned int, size),
       before(make_skb_data(fragment, size))
       after(ret = give_built_skb(ret, fragment, size)));
