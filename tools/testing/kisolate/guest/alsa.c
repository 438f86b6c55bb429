// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: alsa play CARD DEVICE CLIP
 *        alsa capture CARD DEVICE
 *        alsa linked CARD
 *        alsa mixer CARD
 *        alsa unmute CARD
 *
 * Uses a sound card through the kernel's ioctls. rig/audio.py looks for the
 * clips in what the emulated card has played.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include <sound/asound.h>

#define RATE		44100
#define CHANNELS	2
#define PERIOD_FRAMES	2048
/* A clip and as much silence fit in the buffer, so a slow guest leaves no gap. */
#define BUFFER_FRAMES	16384
#define CLIP_SAMPLES	(BUFFER_FRAMES / 2 * CHANNELS)
#define PATIENCE	120
#define MOST_CONTROLS	256
#define SCALE_WORDS	64

#define COUNT(array)	(sizeof(array) / sizeof(*(array)))
#define call(fd, request, argument) checked(ioctl(fd, request, argument), #request)

static uint16_t samples[BUFFER_FRAMES * CHANNELS];

static int checked(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static void set_mask(struct snd_pcm_hw_params *hardware, int which, unsigned int bit)
{
	hardware->masks[which - SNDRV_PCM_HW_PARAM_FIRST_MASK] = (struct snd_mask){ { 1 << bit } };
}

static void set_interval(struct snd_pcm_hw_params *hardware, int which, unsigned int least,
			 unsigned int most)
{
	hardware->intervals[which - SNDRV_PCM_HW_PARAM_FIRST_INTERVAL] =
		(struct snd_interval){ .min = least, .max = most };
}

/* The stream starts only when it is told to, and does not stop for being late. */
static int open_stream(int card, int device, char direction)
{
	struct snd_pcm_hw_params hardware = { .rmask = ~0U };
	struct snd_pcm_sw_params software = {
		.period_step = 1,
		.avail_min = PERIOD_FRAMES,
		.start_threshold = LONG_MAX,
		.stop_threshold = LONG_MAX,
	};
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/snd/pcmC%dD%d%c", card, device, direction);
	fd = checked(open(path, O_RDWR | O_NONBLOCK), path);

	for (size_t i = 0; i < COUNT(hardware.intervals); i++)
		set_interval(&hardware, SNDRV_PCM_HW_PARAM_FIRST_INTERVAL + i, 0, UINT_MAX);
	set_mask(&hardware, SNDRV_PCM_HW_PARAM_ACCESS, SNDRV_PCM_ACCESS_MMAP_INTERLEAVED);
	set_mask(&hardware, SNDRV_PCM_HW_PARAM_FORMAT, SNDRV_PCM_FORMAT_S16_LE);
	set_mask(&hardware, SNDRV_PCM_HW_PARAM_SUBFORMAT, SNDRV_PCM_SUBFORMAT_STD);
	set_interval(&hardware, SNDRV_PCM_HW_PARAM_RATE, RATE, RATE);
	set_interval(&hardware, SNDRV_PCM_HW_PARAM_CHANNELS, CHANNELS, CHANNELS);
	set_interval(&hardware, SNDRV_PCM_HW_PARAM_PERIOD_SIZE, PERIOD_FRAMES, PERIOD_FRAMES);
	set_interval(&hardware, SNDRV_PCM_HW_PARAM_BUFFER_SIZE, BUFFER_FRAMES, BUFFER_FRAMES);
	call(fd, SNDRV_PCM_IOCTL_HW_PARAMS, &hardware);
	call(fd, SNDRV_PCM_IOCTL_SW_PARAMS, &software);
	call(fd, SNDRV_PCM_IOCTL_PREPARE, 0);
	return fd;
}

static void *map_buffer(int fd)
{
	void *buffer = mmap(NULL, sizeof(samples), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			    SNDRV_PCM_MMAP_OFFSET_DATA);

	if (buffer == MAP_FAILED)
		err(1, "mmap");
	return buffer;
}

static int open_playback(int card, int device)
{
	const int fd = open_stream(card, device, 'p');
	struct snd_pcm_sync_ptr full = {
		.c.control = { .appl_ptr = BUFFER_FRAMES, .avail_min = PERIOD_FRAMES },
	};

	memcpy(map_buffer(fd), samples, sizeof(samples));
	call(fd, SNDRV_PCM_IOCTL_SYNC_PTR, &full);
	return fd;
}

static struct snd_pcm_status status_of(int fd)
{
	struct snd_pcm_status status = {};

	call(fd, SNDRV_PCM_IOCTL_STATUS, &status);
	return status;
}

/* Only the driver's interrupt handler ends this wait. */
static void wait_for_period(int fd)
{
	struct pollfd stream = { .fd = fd, .events = POLLIN | POLLOUT };

	if (!checked(poll(&stream, 1, PATIENCE * 1000), "poll") || stream.revents & POLLERR)
		errx(1, "no period ended");
}

/* The kernel guesses at laps from the time, which a busy host upsets, so this counts steps. */
static void wait_for_lap(int fd)
{
	const time_t deadline = time(NULL) + PATIENCE;
	unsigned long position = 0, done = 0;

	wait_for_period(fd);
	while (done < BUFFER_FRAMES) {
		const unsigned long step = (status_of(fd).hw_ptr - position) % BUFFER_FRAMES;

		if (time(NULL) > deadline)
			errx(1, "the card moved only %lu frames", done);
		position += step;
		if (step < BUFFER_FRAMES - PERIOD_FRAMES)
			done += step;
		usleep(20000);
	}
}

static void play(int card, int device, uint32_t clip)
{
	int fd;

	for (int i = 0; i < CLIP_SAMPLES; i++) {
		clip = clip * 1664525 + 1013904223;
		samples[i] = clip >> 16;
	}
	fd = open_playback(card, device);
	call(fd, SNDRV_PCM_IOCTL_START, 0);
	wait_for_lap(fd);
	call(fd, SNDRV_PCM_IOCTL_PAUSE, 1);
	call(fd, SNDRV_PCM_IOCTL_PAUSE, 0);
	call(fd, SNDRV_PCM_IOCTL_DROP, 0);
}

/* The emulated input is silence, which has to replace all that was in the buffer. */
static void capture(int card, int device)
{
	const int fd = open_stream(card, device, 'c');
	void *buffer = memset(map_buffer(fd), 0x5a, sizeof(samples));

	call(fd, SNDRV_PCM_IOCTL_START, 0);
	wait_for_lap(fd);
	call(fd, SNDRV_PCM_IOCTL_DROP, 0);
	if (memcmp(buffer, samples, sizeof(samples)))
		errx(1, "the buffer is not all silence");
}

static void expect_state(const int *streams, size_t count, snd_pcm_state_t state)
{
	const struct timespec first = status_of(streams[0]).trigger_tstamp;

	for (size_t i = 0; i < count; i++) {
		const struct snd_pcm_status status = status_of(streams[i]);

		if (status.state != state)
			errx(1, "stream %zu is in state %d", i, status.state);
		if (memcmp(&status.trigger_tstamp, &first, sizeof(first)))
			errx(1, "stream %zu was triggered by itself", i);
	}
}

/* An ES1370 starts and stops its three streams in one step. */
static void run_linked(int card)
{
	const int streams[] = {
		open_playback(card, 0), open_playback(card, 1), open_stream(card, 0, 'c')
	};

	for (size_t i = 1; i < COUNT(streams); i++)
		call(streams[0], SNDRV_PCM_IOCTL_LINK, streams[i]);
	call(streams[0], SNDRV_PCM_IOCTL_START, 0);
	expect_state(streams, COUNT(streams), SNDRV_PCM_STATE_RUNNING);
	for (size_t i = 0; i < COUNT(streams); i++)
		wait_for_period(streams[i]);
	call(streams[0], SNDRV_PCM_IOCTL_DROP, 0);
	expect_state(streams, COUNT(streams), SNDRV_PCM_STATE_SETUP);
}

static void set_control(int fd, const struct snd_ctl_elem_info *info, long level)
{
	struct snd_ctl_elem_value wanted = { .id = info->id }, got = wanted;

	for (unsigned int i = 0; i < info->count; i++)
		wanted.value.integer.value[i] = level;
	call(fd, SNDRV_CTL_IOCTL_ELEM_WRITE, &wanted);
	call(fd, SNDRV_CTL_IOCTL_ELEM_READ, &got);
	for (unsigned int i = 0; i < info->count; i++) {
		if (got.value.integer.value[i] != level)
			errx(1, "%s is %ld, not %ld", info->id.name, got.value.integer.value[i],
			     level);
	}
}

static bool is_level(const struct snd_ctl_elem_info *info)
{
	return info->access & SNDRV_CTL_ELEM_ACCESS_WRITE &&
	       (info->type == SNDRV_CTL_ELEM_TYPE_BOOLEAN ||
		info->type == SNDRV_CTL_ELEM_TYPE_INTEGER);
}

static bool is_output(const struct snd_ctl_elem_info *info)
{
	const char *name = (const char *)info->id.name;

	return !strncmp(name, "Master Playback", 15) || !strncmp(name, "PCM Playback", 12);
}

/* Leaves the outputs at their highest, where the emulator does not scale the samples. */
static void use_mixer(int card, bool all)
{
	static struct snd_ctl_elem_id ids[MOST_CONTROLS];
	struct snd_ctl_elem_list list = { .space = COUNT(ids), .pids = ids };
	unsigned int changed = 0;
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/snd/controlC%d", card);
	fd = checked(open(path, O_RDWR), path);
	call(fd, SNDRV_CTL_IOCTL_ELEM_LIST, &list);

	for (unsigned int i = 0; i < list.used; i++) {
		struct snd_ctl_elem_info info = { .id = ids[i] };
		unsigned int scale[2 + SCALE_WORDS] = { ids[i].numid, SCALE_WORDS * sizeof(int) };

		call(fd, SNDRV_CTL_IOCTL_ELEM_INFO, &info);
		if (all && info.access & SNDRV_CTL_ELEM_ACCESS_TLV_READ)
			call(fd, SNDRV_CTL_IOCTL_TLV_READ, scale);
		if (!is_level(&info) || !(all || is_output(&info)))
			continue;
		set_control(fd, &info, info.value.integer.min);
		set_control(fd, &info, info.value.integer.max);
		changed++;
	}
	if (!changed)
		errx(1, "card %d has no control to change", card);
	if (all)
		printf("card %d: %u of %u controls set and read back\n", card, changed, list.used);
}

static int number(const char *text)
{
	char *end;
	const long value = strtol(text, &end, 10);

	if (end == text || *end || value < 0 || value > INT_MAX)
		errx(2, "not a count or an index: %s", text);
	return value;
}

int main(int argc, char **argv)
{
	const char *command = argc > 2 ? argv[1] : "";

	if (!strcmp(command, "play") && argc == 5)
		play(number(argv[2]), number(argv[3]), number(argv[4]));
	else if (!strcmp(command, "capture") && argc == 4)
		capture(number(argv[2]), number(argv[3]));
	else if (!strcmp(command, "linked") && argc == 3)
		run_linked(number(argv[2]));
	else if (!strcmp(command, "mixer") && argc == 3)
		use_mixer(number(argv[2]), true);
	else if (!strcmp(command, "unmute") && argc == 3)
		use_mixer(number(argv[2]), false);
	else
		errx(2, "usage: alsa play|capture|linked|mixer|unmute CARD [DEVICE [CLIP]]");
	return 0;
}
