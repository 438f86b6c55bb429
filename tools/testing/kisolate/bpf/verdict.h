/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KISOLATE_TEST_VERDICT_H
#define KISOLATE_TEST_VERDICT_H

/* What a check returns. An exception that nothing catches returns its cookie. */
enum verdict { WRONG, RIGHT, NOT_YET };

#endif /* KISOLATE_TEST_VERDICT_H */
