// SPDX-License-Identifier: GPL-2.0
/* Work in which the kernel has only a part: bulk transfers, a web server, and a compiler. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "driver.h"

#define CHUNK_SIZE	(64 * 1024)
#define WEB_PAGE_SIZE	(16 * 1024)
#define WEB_PORT	80
#define REQUEST		"GET /page HTTP/1.0\r\n\r\n"
#define ANSWER		"HTTP/1.1 200 OK"

static char buffer[CHUNK_SIZE];
static int ends[2];

/* A chunk fits into either, so one process can play both ends. */
static void pass_chunk(void)
{
	REQUIRE(write(ends[1], buffer, CHUNK_SIZE) == CHUNK_SIZE);
	REQUIRE(read(ends[0], buffer, CHUNK_SIZE) == CHUNK_SIZE);
}

static void pipe_row(void)
{
	REQUIRE(!pipe(ends));
	measure(pass_chunk);
}

static void unix_row(void)
{
	REQUIRE(!socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	measure(pass_chunk);
}

static void fetch_page(void)
{
	const int server = connect_to(SOCK_STREAM, PEER_ADDRESS, WEB_PORT);

	REQUIRE(send(server, REQUEST, strlen(REQUEST), 0) == strlen(REQUEST));
	REQUIRE(recv(server, buffer, CHUNK_SIZE, MSG_WAITALL) > WEB_PAGE_SIZE);
	REQUIRE(!memcmp(buffer, ANSWER, strlen(ANSWER)));
	close(server);
}

static void web_row(void)
{
	const int page = creat("/tmp/page", 0644);

	REQUIRE(write(page, buffer, WEB_PAGE_SIZE) == WEB_PAGE_SIZE);
	seed_random_numbers();
	measure_busy(fetch_page, 1);
}

/* The sources come from the disk each time, and the objects go there. */
static void compile(void)
{
	REQUIRE(!system("cd /mnt/job; echo 1 >/proc/sys/vm/drop_caches && gcc -O2 -c *.c && sync"));
}

static void compile_row(void)
{
	REQUIRE(!system("cp -r /bench/job /mnt && sync"));
	seed_random_numbers();
	measure_job(compile);
}

const struct row job_rows[] = {
	{ "pipe-bandwidth", pipe_row },
	{ "unix-bandwidth", unix_row },
	{ "web", web_row },
	{ "compile", compile_row },
	{}
};
