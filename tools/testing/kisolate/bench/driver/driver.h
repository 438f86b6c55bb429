/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KBENCH_DRIVER_H
#define KBENCH_DRIVER_H

#include <err.h>
#include <stdbool.h>
#include <stdint.h>

#define SAMPLES 101
#define MANY_MODULES 100

/**
 * struct row - one benchmark
 * @name: as in the table of rows on the host
 * @run: prepares it and reports its samples
 */
struct row {
	const char *name;
	void (*run)(void);
};

/* Each list ends with an empty entry. */
extern const struct row calibration_rows[], syscall_rows[], device_rows[];
extern const struct row disk_rows[], protocol_rows[], kmalloc_rows[], memory_rows[];
extern const struct row loading_rows[], moving_rows[], job_rows[];

/* A call that failed would be quick, and so must never be measured. */
#define REQUIRE(condition) do {			\
	if (!(condition))			\
		err(1, "%s", #condition);	\
} while (0)

typedef void (*operation_fn)(void);

/* Under -icount shift=0 the time stamp counter counts instructions. */
static inline uint64_t instructions(void)
{
	return __builtin_ia32_rdtsc();
}

void report(double sample);
void measure(operation_fn operation);
void measure_busy(operation_fn operation, unsigned int batch);
void measure_beyond(operation_fn operation, operation_fn part, unsigned int batch);
void measure_sleeping(operation_fn operation, unsigned int sleeps);
void measure_after(operation_fn operation, operation_fn preparation);
void measure_waiting(operation_fn operation);
void measure_periods(operation_fn operation);
void measure_waiting_periods(operation_fn operation);
void measure_background(operation_fn operation);
void measure_job(operation_fn operation);
void set_policy(int policy);
void seed_random_numbers(void);

/* With "kbench --time ROW", most of those hand over to this. A call does @units of work. */
extern bool is_timing;
extern double system_nanoseconds;
void take_time(operation_fn operation, unsigned int units);

/* For the rows that measure other rows' operations in a way of their own. */
operation_fn prepare_tcp(void);
operation_fn prepare_nvme(void);
int kbench_file(void);

/* The second card's, which network.sh has put into a namespace of its own. */
#define PEER_ADDRESS "192.0.2.2"

int connect_to(int type, const char *host, int port);

/* Loads /bench/@stem000.ko under the name @stem followed by each of these numbers. */
void load_copies(const char *stem, unsigned int first, unsigned int count);

#endif /* KBENCH_DRIVER_H */
