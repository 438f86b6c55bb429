/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KISOLATE_TEST_PREBUILT_H
#define KISOLATE_TEST_PREBUILT_H

#define PROBE_CALL_IS_EXTERNAL
void probe_call(void (*function)(void));

#endif /* KISOLATE_TEST_PREBUILT_H */
