/* SPDX-License-Identifier: GPL-2.0 */
/* The steps that take a module to a far place, in their order. */
#ifndef _KISOLATE_PIC_PIC_H
#define _KISOLATE_PIC_PIC_H

#include "region.h"
#include "survey.h"

/* Sorts its sections into far and near, and reserves room for stubs and entries. */
int kisolate_pic_place(const struct load_info *info);

/* How many entries that was for, until something else reserves read-only memory. */
unsigned int kisolate_pic_nr_entries(const struct load_info *info);

/* Finds that room again, once the module has its memory. */
void kisolate_pic_find_room(struct kisolate_placement *placement, const struct module *mod,
			    const struct kisolate_survey *survey);

/* Makes the relocations that take a function's address take its entry's. */
int kisolate_pic_prepare(struct module *mod, const struct load_info *info);

/* Points each branch out of the text at a stub. The loader has applied the relocations. */
int kisolate_pic_link_branches(struct kisolate_placement *placement, const struct load_info *info);

/* Does those parts of module_finalize() that would look for their targets within reach. */
int kisolate_pic_patch(const struct module *mod, const struct kisolate_placement *placement,
		       const struct load_info *info);

/* Makes the entries, with the CFI tags that their functions have by now. */
void kisolate_pic_make_entries(struct kisolate_placement *placement);

#endif /* _KISOLATE_PIC_PIC_H */
