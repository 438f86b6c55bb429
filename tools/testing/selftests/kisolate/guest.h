/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Files, modules and the kernel log. A helper that returns no error aborts the
 * test with a message instead. Each test is a short process, so returned
 * strings are never freed.
 */
#ifndef KISOLATE_SELFTEST_GUEST_H
#define KISOLATE_SELFTEST_GUEST_H

#include <stdbool.h>
#include <stddef.h>

#include "../kselftest.h"

#define SECURITYFS "/sys/kernel/security/kisolate/"

__noreturn __printf(1, 2) void die(const char *fmt, ...);
__printf(1, 2) char *format(const char *fmt, ...);

char *read_file(const char *path, size_t *size);
char *read_text(const char *path);
/* Returns 0 or a negative errno. */
int write_text(const char *path, const char *text);
bool exists(const char *path);

/* Patterns are extended regular expressions; ^ and $ match at each line. */
int count_matches(const char *text, const char *pattern);
/* What follows "key " at the start of a line. */
char *field_text(const char *text, const char *key);
long field(const char *text, const char *key);
unsigned long address_in(const char *text, const char *key);

/* Where a module was loaded. */
unsigned long text_of(const char *module);
char *module_path(const char *name);
/* These two return 0 or a negative errno. */
int module_load(const char *name, const char *parameters);
int module_unload(const char *name);
void module_require(const char *name);
/* Leaves the module loaded, with no state from an earlier test. */
void module_reload(const char *name);

/* A test module's control file. The first returns 0 or a negative errno. */
__printf(2, 3) int command(const char *module, const char *fmt, ...);
char *control_path(const char *module);
char *module_state(const char *module);
char *domain_text(const char *module, const char *file);

/* log_since() returns what was logged after the log_mark() that it is given. */
int log_mark(void);
char *log_since(int mark);
char *log_since_boot(void);
/* The same, in a window where the runner accepts reports and oopses. */
int expect_begin(void);
char *expect_end(int mark);

void pin_to_cpu(int cpu);
/* Polls for something that the kernel does in the background. */
bool eventually(bool (*condition)(const char *argument), const char *argument);

#endif /* KISOLATE_SELFTEST_GUEST_H */
