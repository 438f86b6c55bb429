/* SPDX-License-Identifier: GPL-2.0 */
/*
 * snd-intel8x0 copies its cards' names, which is a call without CONFIG_FORTIFY_SOURCE.
 *
 * checkpatch: ignore LEADING_SPACE (clauses are macro arguments)
 */

IMPORT(strcpy, (char *, to, const char *, from),
       before(saved = strlen(from) + 1; check_write(to, saved); sized_strscpy(to, from, saved);
	      answer(to)));
