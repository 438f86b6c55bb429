// SPDX-License-Identifier: GPL-2.0
/* Finds the system's files, and records those that are of no use. */

#include <errno.h>
#include <string.h>

#include "status.h"

char *path_in(const struct status *status, const char *path)
{
	return format("%s%s", status->root, path);
}

void cannot_read(struct status *status, const char *path, int err)
{
	*append(&status->problems) = format("cannot read %s: %s%s", path_in(status, path),
					    strerror(-err), err == -EACCES ? "; run as root" : "");
}

void cannot_parse(struct status *status, const char *path)
{
	char *problem = format("cannot understand %s", path_in(status, path));

	if (!has_line(&status->problems, problem))
		*append(&status->problems) = problem;
}

bool read_required(struct status *status, const char *path, struct lines *lines)
{
	const int err = read_lines(path_in(status, path), 0, lines);

	if (err)
		cannot_read(status, path, err);
	return !err;
}
