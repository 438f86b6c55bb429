/* SPDX-License-Identifier: GPL-2.0 */
/* The files of the modules in modules/seeds/, which have no init or exit function. */
#ifndef KISOLATE_SELFTEST_SEED_H
#define KISOLATE_SELFTEST_SEED_H

#include "image.h"

#define PLAIN_SEED	"kisolate_seed"
#define CONFINED_SEED	"kisolate_seed_confined"

#define THIS_MODULE	".gnu.linkonce.this_module"
#define GUARDS		".kisolate_guards"
#define GATES		".kisolate_gates"
#define KEY		".kisolate_key"
#define ARGUMENTS	".init_kisolate_arguments"
#define ALTERNATIVES	".altinstructions"

#define PAGE		4096
#define NAME_SIZE	56

/* In a row of .altinstructions: its size, and the flag that makes it a paravirt call. */
#define ALTERNATIVE_SIZE	14
#define ALTERNATIVE_FLAGS	10
#define DIRECT_CALL		2

struct seed {
	const char *name;
	/* It has room for a page more. */
	char *image;
	size_t size;
};

static inline struct elf64_shdr *sections_of(const struct seed *seed)
{
	return (void *)seed->image + ((struct elf64_hdr *)seed->image)->e_shoff;
}

static inline void *content(const struct seed *seed, const char *section)
{
	return seed->image + find_section(seed->image, section)->sh_offset;
}

/* The name in its struct module. */
static inline char *name_in(const struct seed *seed)
{
	return memmem(content(seed, THIS_MODULE), find_section(seed->image, THIS_MODULE)->sh_size,
		      seed->name, strlen(seed->name));
}

/* Empties a section, if there is one, and its relocations. */
static inline void drop_section(const struct seed *seed, const char *name)
{
	struct elf64_shdr *section = section_or_null(seed->image, name);
	struct elf64_shdr *table = section_or_null(seed->image, format(".rela%s", name));

	if (section)
		section->sh_size = 0;
	if (table)
		table->sh_size = 0;
}

/* Without the tables by which the kernel patches text later, and stops if that is damaged. */
static inline struct seed read_seed(const char *name)
{
	struct seed seed = { name };

	seed.image = read_file(module_path(name), &seed.size);
	seed.image = realloc(seed.image, seed.size + PAGE);
	if (!seed.image)
		die("out of memory");
	if (section_or_null(seed.image, ".rela" THIS_MODULE))
		die("%s has code that would run", name);

	drop_section(&seed, "__mcount_loc");
	drop_section(&seed, "__jump_table");
	drop_section(&seed, ".static_call_sites");
	return seed;
}

static inline int load_seed(const struct seed *seed)
{
	return syscall(SYS_init_module, seed->image, seed->size, "") ? -errno : 0;
}

static inline bool left_a_trace(const char *name)
{
	return exists(format(SECURITYFS "domains/%s", name)) ||
	       exists(format("/sys/module/%s", name));
}

/* Those of the region for modules' text. */
static inline long far_page_tables(void)
{
	module_require("kisolate_idle");
	return field(domain_text("kisolate_idle", "pic"), "page_tables");
}

static inline bool has_far_page_tables(const char *count)
{
	return far_page_tables() == atol(count);
}

#endif /* KISOLATE_SELFTEST_SEED_H */
