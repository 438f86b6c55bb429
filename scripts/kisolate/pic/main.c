// SPDX-License-Identifier: GPL-2.0
/* Kbuild runs this on each file of a module, and on the module. */

#include <err.h>
#include <string.h>

#include "../elf/object.h"
#include "pic.h"

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "rewrite"))
		rewrite_assembly(argv[2], false, false);
	else if (argc == 3 && !strcmp(argv[1], "rewrite-moving-code"))
		rewrite_assembly(argv[2], true, false);
	else if (argc == 3 && !strcmp(argv[1], "rewrite-moving"))
		rewrite_assembly(argv[2], true, true);
	else if (argc == 3 && !strcmp(argv[1], "check"))
		check_module(argv[2]);
	else
		errx(2, "usage: far-text rewrite[-moving[-code]] FILE.s | check FILE.o");

	return finish();
}
