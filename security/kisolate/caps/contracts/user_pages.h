/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pages that a process's data passes through: its own, pinned, and a module's sealed ones.
 *
 * checkpatch: ignore LEADING_SPACE,TRAILING_STATEMENTS (clauses are macro arguments)
 * checkpatch: ignore TABSTOP,SUSPECT_CODE_INDENT (likewise)
 */

HARMLESS(can_do_mlock, iov_iter_npages);

/*
 * Pinned pages are a loan, since other threads can pin the same ones. The loan has the list
 * that counts, and the module gets a copy. No pin may outlast its callback.
 */
static __always_inline int pin_and_lend(unsigned long start, int count, unsigned int flags,
					struct page **copy)
{
	struct page **pages;

	if (flags != FOLL_WRITE || count <= 0 || !in_task() ||
	    current->kisolate_frame->nr_loans == KISOLATE_MAX_LOANS)
		return -EOPNOTSUPP;

	check_write(copy, count * sizeof(*copy));
	pages = kvmalloc_array(count, sizeof(*pages), GFP_KERNEL | __GFP_NOWARN);
	if (!pages)
		return -ENOMEM;

	count = pin_user_pages_fast(start, count, flags, pages);
	if (count > 0) {
		memcpy(copy, pages, count * sizeof(*copy));
		lend_pages(pages, count);
	} else {
		kvfree(pages);
	}
	return count;
}

static __always_inline void end_pin(struct page **copy, unsigned long count)
{
	struct kisolate_frame *frame = current->kisolate_frame;
	const struct kisolate_loan *loan = &frame->loans[frame->nr_loans ? frame->nr_loans - 1 : 0];
	struct page **pages = (struct page **)loan->start;

	if (!count || !require(frame->nr_loans && loan->type == KISOLATE_PAGE_LIST &&
			       loan->size == count && !memcmp(copy, pages, count * sizeof(*pages)),
			       copy, "these are not the pages that it pinned last"))
		return;

	frame->nr_loans--;
	unpin_user_pages_dirty_lock(pages, count, true);
	kvfree(pages);
}

IMPORT(pin_user_pages_fast,
       (unsigned long, start, int, count, unsigned int, flags, struct page **, pages),
       before(answer(pin_and_lend(start, count, flags, pages))));
IMPORT(unpin_user_page, (struct page *, page), before(end_pin(&page, 1); answer(0)));
IMPORT(unpin_user_pages, (struct page **, pages, unsigned long, count),
       before(end_pin(pages, count); answer(0)));
IMPORT(unpin_user_pages_dirty_lock, (struct page **, pages, unsigned long, count, bool, is_dirty),
       before(end_pin(pages, count); answer(0)));

/* Only a copy from an iterator can fill a sealed page. The module writes its reference count. */
static __always_inline struct page *new_sealed_page(gfp_t flags, unsigned int order)
{
	struct page *page = require(!order, NULL, "a sealed page comes alone") ?
			    alloc_pages_noprof(flags, 0) : NULL;

	if (!page || (kisolate_give_write(__heir(), FIELD(page->_refcount), GFP_ATOMIC) &&
		      kisolate_give_ref(__heir(), __TYPE_AND_KEY(sealed_page, page))))
		return page;
	kisolate_forget(page, sizeof(*page));
	put_page(page);
	return NULL;
}

static __always_inline void put_sealed_page(struct page *page)
{
	if (!check_ref(sealed_page, page) || !put_page_testzero(page) ||
	    !take_ref(sealed_page, page))
		return;
	kisolate_forget(page, sizeof(*page));
	if (require(!page_ref_count(page), page, "its reference count is wrong"))
		__folio_put(page_folio(page));
}

IMPORT(copy_page_from_iter,
       (struct page *, page, size_t, offset, size_t, size, struct iov_iter *, iter),
       before(check_iter(iter);
	      if (!has_ref(sealed_page, page) || !lies_within(offset, size, 0, PAGE_SIZE))
		      check_write(page_address(page) + offset, size)));
IMPORT(copy_page_to_iter,
       (struct page *, page, size_t, offset, size_t, size, struct iov_iter *, iter),
       before(check_iter(iter)));
