// SPDX-License-Identifier: GPL-2.0
/* kisolate-status: what is protected, what is not and why, and the violations since boot. */

#include <string.h>

#include "status.h"

static const char usage[] =
	"Usage: " PROGRAM " [--json] [--root=DIR]\n"
	"Shows what kisolate protects, what it does not and why, and recent violations.\n"
	"\n"
	"  --json      print one JSON object\n"
	"  --root=DIR  read sys/, proc/ and dev/ under DIR\n"
	"\n"
	"Exit status: 0 no violation since boot, under whatever policy; 1 a violation;\n"
	"2 cannot tell; 3 the kernel has no kisolate.\n";

/* Output that was lost must not pass for a clean bill. */
static int finish(enum verdict verdict)
{
	if (!fflush(stdout) && !ferror(stdout))
		return verdict;
	perror(PROGRAM ": cannot write");
	return verdict == VERDICT_VIOLATION ? verdict : VERDICT_UNKNOWN;
}

static int show_usage(const char *argument)
{
	if (!strcmp(argument, "--help") || !strcmp(argument, "-h")) {
		fputs(usage, stdout);
		return finish(VERDICT_CLEAN);
	}
	fputs(PROGRAM ": unknown argument: ", stderr);
	print_escaped(stderr, argument);
	fprintf(stderr, "\n%s", usage);
	return VERDICT_UNKNOWN;
}

int main(int argc, char **argv)
{
	struct status status = { .root = "" };
	bool json = false;

	for (int i = 1; i < argc; i++) {
		if (!strcmp(argv[i], "--json"))
			json = true;
		else if (after(argv[i], "--root="))
			status.root = after(argv[i], "--root=");
		else
			return show_usage(argv[i]);
	}

	survey(&status);
	if (json)
		print_json(&status);
	else
		print_text(&status);
	return finish(status.verdict);
}
