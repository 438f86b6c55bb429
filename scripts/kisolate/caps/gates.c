// SPDX-License-Identifier: GPL-2.0
/* The post-link step of a confined module. Makefile.confine runs its commands. */

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "../../../include/kisolate/stores.h"
#include "gates.h"

#define MAX_LIST_MIB 1

static void check_input(const char *path)
{
	const struct object input = open_object(path, false);
	const bool is_checked = find_section(&input, KISOLATE_CHECKED_SECTION);

	for (unsigned int i = 1; i < input.nr_sections && !is_checked; i++) {
		if (input.sections[i].sh_flags & SHF_EXECINSTR && input.sections[i].sh_size)
			complain(&input,
				 "nothing checks the stores in %s: a confined module cannot have assembly files or prebuilt code",
				 section_name(&input, i));
	}
	close_object(&input);
}

static void check_inputs(const char *list_path)
{
	char *list = read_text(list_path, MAX_LIST_MIB, "list of objects");
	const char *path = strtok(list, "\r\n");

	if (!path)
		errx(1, "%s: it lists no objects", list_path);
	for (; path; path = strtok(NULL, "\r\n"))
		check_input(path);
	free(list);
}

static void survey_and_run(const char *command, const char *module_path, const char *index_path,
			   const char *gated_path)
{
	const struct object module = open_object(module_path, false);
	const struct object index = open_object(index_path, false);
	const struct contracts contracts = read_index(&index);
	const struct survey survey = survey_module(&module, &contracts);
	struct object gated;

	if (complained)
		return;
	if (gated_path) {
		gated = open_object(gated_path, true);
		bind_gates(&survey, &gated);
	} else if (!strcmp(command, "names")) {
		print_names(&survey);
	} else {
		print_plan(&survey);
	}
}

int main(int argc, char **argv)
{
	const char *command = argc > 1 ? argv[1] : "";

	if (!strcmp(command, "inputs") && argc == 3)
		check_input(argv[2]);
	else if (!strcmp(command, "inputs") && argc == 4)
		check_inputs(argv[3]);
	else if (((!strcmp(command, "plan") || !strcmp(command, "names")) && argc == 4) ||
		 (!strcmp(command, "bind") && argc == 5))
		survey_and_run(command, argv[2], argv[3], argv[4]);
	else
		errx(2,
		     "usage: inputs MODULE [LIST] | plan|names MODULE INDEX | bind MODULE INDEX GATED");

	return finish();
}
