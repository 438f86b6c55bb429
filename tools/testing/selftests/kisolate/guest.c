// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "guest.h"

#define POLL_MICROSECONDS	100000
#define POLLS			600

void die(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	fputs("# ", stderr);
	vfprintf(stderr, fmt, args);
	fputc('\n', stderr);
	va_end(args);
	abort();
}

static char *format_list(const char *fmt, va_list args)
{
	char *text;

	if (vasprintf(&text, fmt, args) < 0)
		die("out of memory");
	return text;
}

char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = format_list(fmt, args);
	va_end(args);
	return text;
}

char *read_file(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY);
	char chunk[4096], *data;
	ssize_t length;
	FILE *out;

	if (fd < 0)
		die("cannot open %s: %m", path);
	out = open_memstream(&data, size);
	while ((length = read(fd, chunk, sizeof(chunk))) > 0)
		fwrite(chunk, 1, length, out);
	if (length < 0)
		die("cannot read %s: %m", path);
	fclose(out);
	close(fd);
	return data;
}

char *read_text(const char *path)
{
	size_t size;

	return read_file(path, &size);
}

int write_text(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	int result;

	if (fd < 0)
		return -errno;
	result = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return result;
}

bool exists(const char *path)
{
	return !access(path, F_OK);
}

static char *first_match(const char *text, const char *pattern, int *count)
{
	char *first = NULL;
	regmatch_t match;
	regex_t regex;

	if (regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE))
		die("bad pattern: %s", pattern);
	/* At most one match a line. */
	for (*count = 0; *text && !regexec(&regex, text, 1, &match, 0); ++*count) {
		if (!first)
			first = strndup(text + match.rm_so, match.rm_eo - match.rm_so);
		text = strchrnul(text + match.rm_eo, '\n');
		text += !!*text;
	}
	regfree(&regex);
	return first;
}

int count_matches(const char *text, const char *pattern)
{
	int count;

	first_match(text, pattern, &count);
	return count;
}

char *field_text(const char *text, const char *key)
{
	int count;
	char *line = first_match(text, format("^%s +.*", key), &count);

	if (!line)
		die("no line starts with \"%s\"", key);
	line += strlen(key);
	return line + strspn(line, " ");
}

long field(const char *text, const char *key)
{
	return strtol(field_text(text, key), NULL, 0);
}

unsigned long address_in(const char *text, const char *key)
{
	return strtoul(field_text(text, key), NULL, 16);
}

unsigned long text_of(const char *module)
{
	return strtoul(strstr(field_text(read_text("/proc/modules"), module), "0x"), NULL, 16);
}

char *module_path(const char *name)
{
	struct utsname system;
	char *directory, *entry;
	int count;

	uname(&system);
	directory = format("/lib/modules/%s", system.release);
	entry = first_match(read_text(format("%s/modules.dep", directory)),
			    format("^([^:]*/)?%s\\.ko:", name), &count);
	if (!entry)
		die("%s is not installed in %s", name, directory);
	*strchr(entry, ':') = '\0';
	return *entry == '/' ? entry : format("%s/%s", directory, entry);
}

int module_load(const char *name, const char *parameters)
{
	int fd = open(module_path(name), O_RDONLY);
	int result = syscall(SYS_finit_module, fd, parameters, 0) ? -errno : 0;

	close(fd);
	return result;
}

int module_unload(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? -errno : 0;
}

void module_require(const char *name)
{
	int err = exists(format("/sys/module/%s/initstate", name)) ? 0 : module_load(name, "");

	if (err)
		die("cannot load %s: %s", name, strerror(-err));
}

void module_reload(const char *name)
{
	int err = module_unload(name);

	if (err && err != -ENOENT)
		die("cannot unload %s: %s", name, strerror(-err));
	module_require(name);
}

char *control_path(const char *module)
{
	return format("/sys/kernel/debug/%s", module);
}

int command(const char *module, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = format_list(fmt, args);
	va_end(args);
	return write_text(control_path(module), text);
}

char *module_state(const char *module)
{
	return read_text(control_path(module));
}

char *domain_text(const char *module, const char *file)
{
	return read_text(format(SECURITYFS "domains/%s/%s", module, file));
}

static int log_open(int whence)
{
	int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK);

	if (fd < 0 || lseek(fd, 0, whence) < 0)
		die("cannot read /dev/kmsg: %m");
	return fd;
}

int log_mark(void)
{
	return log_open(SEEK_END);
}

char *log_since(int mark)
{
	char record[8192], *text;
	ssize_t length;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	while ((length = read(mark, record, sizeof(record) - 1)) > 0) {
		char *message;

		record[length] = '\0';
		message = strchr(record, ';') + 1;
		fprintf(out, "%.*s\n", (int)strcspn(message, "\n"), message);
	}
	/* EPIPE means that the log overflowed, and lines are lost. */
	if (errno != EAGAIN)
		die("cannot read /dev/kmsg: %m");
	fclose(out);
	close(mark);
	return text;
}

char *log_since_boot(void)
{
	return log_since(log_open(SEEK_SET));
}

int expect_begin(void)
{
	if (write_text("/dev/kmsg", "kisolate-test: expect-begin\n"))
		die("cannot write to /dev/kmsg");
	return log_mark();
}

char *expect_end(int mark)
{
	char *text = log_since(mark);

	if (write_text("/dev/kmsg", "kisolate-test: expect-end\n"))
		die("cannot write to /dev/kmsg");
	return text;
}

void pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		die("cannot run on CPU %d: %m", cpu);
}

bool eventually(bool (*condition)(const char *argument), const char *argument)
{
	for (int i = 0; i < POLLS; i++) {
		if (condition(argument))
			return true;
		usleep(POLL_MICROSECONDS);
	}
	return false;
}
