// SPDX-License-Identifier: GPL-2.0
/* The system calls of the papers' latency tables. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "driver.h"

#define SCRATCH_FILE "/tmp/kbench-file"
#define SELECT_FDS 100
#define PAGE_SIZE 4096
#define FAULT_PAGES 64

static int fd, to_peer, from_peer;
static fd_set watched;

static int open_scratch_file(void)
{
	int file = open(SCRATCH_FILE, O_RDWR | O_CREAT, 0600);

	REQUIRE(file >= 0);
	return file;
}

static void null_once(void)
{
	REQUIRE(getppid() > 0);
}

static void null_row(void)
{
	measure(null_once);
}

static void read_once(void)
{
	char byte;

	REQUIRE(read(fd, &byte, 1) == 1);
}

static void read_row(void)
{
	fd = open("/dev/zero", O_RDONLY);
	measure(read_once);
}

static void write_once(void)
{
	REQUIRE(write(fd, "", 1) == 1);
}

static void write_row(void)
{
	fd = open("/dev/null", O_WRONLY);
	measure(write_once);
}

static void fstat_once(void)
{
	struct stat status;

	/* The C library would call fstatat() instead. */
	REQUIRE(!syscall(SYS_fstat, fd, &status));
}

static void fstat_row(void)
{
	fd = open_scratch_file();
	measure(fstat_once);
}

static void open_close_once(void)
{
	REQUIRE(!close(open(SCRATCH_FILE, O_RDONLY)));
}

static void open_close_row(void)
{
	close(open_scratch_file());
	measure(open_close_once);
}

static void sigaction_once(void)
{
	static const struct sigaction action = { .sa_handler = _exit };

	REQUIRE(!sigaction(SIGUSR1, &action, NULL));
}

static void sigaction_row(void)
{
	measure(sigaction_once);
}

/* All descriptors are ready, so select() leaves the set as it was. */
static void select_once(void)
{
	struct timeval no_wait = {};

	REQUIRE(select(fd + 1, NULL, &watched, NULL, &no_wait) == SELECT_FDS);
}

static void select_row(void)
{
	for (int i = 0; i < SELECT_FDS; i++) {
		fd = open_scratch_file();
		FD_SET(fd, &watched);
	}
	measure(select_once);
}

static uint64_t fault_instructions;

static void fault_pages(void)
{
	const size_t size = FAULT_PAGES * PAGE_SIZE;
	char *area = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t start;

	REQUIRE(area != MAP_FAILED);
	start = instructions();
	for (size_t offset = 0; offset < size; offset += PAGE_SIZE)
		__atomic_store_n(area + offset, 1, __ATOMIC_RELAXED);
	fault_instructions = instructions() - start;
	REQUIRE(!munmap(area, size));
}

/* The first write to an anonymous page. Only its time includes mapping and unmapping. */
static void page_fault_row(void)
{
	if (is_timing)
		return take_time(fault_pages, FAULT_PAGES);
	for (int i = 0; i < SAMPLES; i++) {
		fault_pages();
		report((double)fault_instructions / FAULT_PAGES);
	}
}

static void reap(pid_t child)
{
	int status;

	REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
	if (status)
		errx(1, "a child ended with status %#x", status);
}

static void round_trip_once(void)
{
	char byte = 0;

	REQUIRE(write(to_peer, &byte, 1) == 1 && read(from_peer, &byte, 1) == 1);
}

/* A child echoes from @peer_in to @peer_out until its input closes. */
static void measure_round_trips(int peer_in, int peer_out)
{
	pid_t child;
	char byte;

	/* Whether a wake-up preempts would depend on the timing being measured. */
	set_policy(SCHED_BATCH);
	child = fork();
	if (!child) {
		close(to_peer);
		while (read(peer_in, &byte, 1) == 1)
			REQUIRE(write(peer_out, &byte, 1) == 1);
		_exit(0);
	}
	REQUIRE(child > 0);
	close(peer_out);
	measure(round_trip_once);
	close(to_peer);
	reap(child);
}

static void pipe_row(void)
{
	int there[2], back[2];

	REQUIRE(!pipe(there) && !pipe(back));
	to_peer = there[1];
	from_peer = back[0];
	measure_round_trips(there[0], back[1]);
}

static void unix_row(void)
{
	int ends[2];

	REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	to_peer = ends[0];
	from_peer = ends[0];
	measure_round_trips(ends[1], ends[1]);
}

static void fork_exit_once(void)
{
	pid_t child = fork();

	if (!child)
		_exit(0);
	reap(child);
}

static void fork_exit_row(void)
{
	measure(fork_exit_once);
}

static void fork_exec_once(void)
{
	pid_t child = fork();

	if (!child) {
		execl("/proc/self/exe", "kbench", "--exit", NULL);
		_exit(1);
	}
	reap(child);
}

static void fork_exec_row(void)
{
	measure(fork_exec_once);
}

const struct row syscall_rows[] = {
	{ "null", null_row },
	{ "read", read_row },
	{ "write", write_row },
	{ "fstat", fstat_row },
	{ "open-close", open_close_row },
	{ "sigaction", sigaction_row },
	{ "select", select_row },
	{ "page-fault", page_fault_row },
	{ "pipe", pipe_row },
	{ "unix", unix_row },
	{ "fork-exit", fork_exit_row },
	{ "fork-exec", fork_exec_row },
	{}
};
