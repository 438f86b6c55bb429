// SPDX-License-Identifier: GPL-2.0
/* Reads all that there is to know, and comes to a verdict. */

#include <errno.h>
#include <string.h>

#include "status.h"

/* An empty directory may be a mount point, or a container's mask. */
static bool lacks_kisolate(const struct status *status)
{
	struct lines lines;

	if (!read_names(path_in(status, SECURITYFS), &lines) && lines.count)
		return true;

	/* kisolate selects securityfs. */
	if (!read_lines(path_in(status, "/proc/filesystems"), 0, &lines) && lines.count &&
	    !has_line(&lines, "nodev\tsecurityfs"))
		return true;

	/* Without an LSM, a mounted one is empty too. The last mount is the one on top. */
	read_lines(path_in(status, "/proc/mounts"), 0, &lines);
	for (size_t i = lines.count; i--;) {
		const char *mount = strstr(lines.items[i], " " SECURITYFS " ");

		if (mount)
			return after(mount, " " SECURITYFS " securityfs ");
	}
	return false;
}

/* Returns whether the files can be read. If not, the verdict is final. */
static bool find_kisolate(struct status *status)
{
	struct lines lines;
	int err = read_names(path_in(status, KISOLATE_DIR), &lines);

	status->verdict = VERDICT_UNKNOWN;
	if (err == -ENOENT) {
		if (lacks_kisolate(status))
			status->verdict = VERDICT_ABSENT;
		else
			*append(&status->problems) =
				format("securityfs is not mounted; try mount -t securityfs none %s",
				       path_in(status, SECURITYFS));
		return false;
	}

	/* Whoever may not read one file may read none, and needs telling only once. */
	if (!err && read_lines(path_in(status, KISOLATE_DIR "/features"), 0, &lines) == -EACCES)
		err = -EACCES;
	if (err)
		cannot_read(status, KISOLATE_DIR, err);
	return !err;
}

static void read_policy(struct status *status)
{
	static const char path[] = KISOLATE_DIR "/policy";
	struct lines lines;

	if (!read_required(status, path, &lines))
		return;
	if (lines.count == 1)
		status->policy = parse_policy(lines.items[0]);
	if (status->policy == POLICY_UNKNOWN)
		cannot_parse(status, path);
}

void survey(struct status *status)
{
	struct boot boot = {};

	if (!find_kisolate(status))
		return;

	read_policy(status);
	read_features(status);
	read_parameters(status, &boot);
	read_log(status, &boot);
	read_modules(status, &boot);
	/* Last, so that the total includes what the modules' counts show. */
	read_violations(status);

	if (saw_violation(status))
		status->verdict = VERDICT_VIOLATION;
	else if (!status->problems.count)
		status->verdict = VERDICT_CLEAN;
}
