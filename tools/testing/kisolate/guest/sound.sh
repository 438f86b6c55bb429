#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through check().
# Usage: sound.sh STEP...
# Uses the confined sound drivers, and prints TAP. The boot needs "sound = true".

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

MODULES="snd_intel8x0 snd_ens1370"
# PCI slots, as in rig/audio.py. The host records the first two of each kind.
AC97_SLOTS="10 11 14"
ES1370_SLOTS="12 13 15"
CAPTURING_SLOTS="14 15"

address_of()
{
	echo "0000:00:$1.0"
}

card_in()
{
	local card

	card=$(echo "/sys/bus/pci/devices/$(address_of "$1")"/sound/card*)
	[ -d "$card" ] || fail "slot $1 has no sound card"
	echo "${card##*card}"
}

slots_of()
{
	case $1 in
	snd_intel8x0) echo "$AC97_SLOTS" ;;
	snd_ens1370) echo "$ES1370_SLOTS" ;;
	esac
}

# Usage: tell_driver MODULE bind|unbind SLOT
tell_driver()
{
	address_of "$3" >"/sys/bus/pci/drivers/$1/$2"
}

unbind_cards()
{
	local card

	for card in "/sys/bus/pci/drivers/$1"/0000:*; do
		[ ! -e "$card" ] || echo "${card##*/}" >"${card%/*}/unbind"
	done
}

expect_principals()
{
	[ "$(caps_of "$1" instances)" = 3 ] || fail "three cards are not three principals"
}

load_sound()
{
	local module slot

	for module in $MODULES; do
		modprobe "$module"
		is_confined "$module"
		expect_principals "$module"
	done
	# This also is the first use of a mixer's mutex, which changes what its card holds.
	for slot in $AC97_SLOTS $ES1370_SLOTS; do
		/guest/alsa unmute "$(card_in "$slot")"
	done
}

unload_sound()
{
	# shellcheck disable=SC2086 # It is a list.
	rmmod $MODULES
}

# Usage: play_clip SLOT DEVICE CPU
# The rig looks in the card's recording for each clip that this line names.
play_clip()
{
	local card clip

	card=$(card_in "$1")
	clip=$(($(od -An -N3 -tu4 /dev/urandom)))
	taskset -c "$3" /guest/alsa play "$card" "$2" $clip &&
		echo "played clip $clip on $(address_of "$1")"
}

# The two cards of each driver play at once, from two CPUs. An ES1370 has two outputs.
play_everywhere()
{
	local job jobs='' player

	for player in '10 0 0' '11 0 1' '12 0 0' '13 1 1'; do
		# shellcheck disable=SC2086 # These are three arguments.
		play_clip $player &
		jobs="$jobs $!"
	done
	for job in $jobs; do
		wait "$job"
	done
}

# Opening, running and closing a stream leaves nothing behind.
play_and_compare_holdings()
{
	local before

	before=$(holdings snd_intel8x0; holdings snd_ens1370)
	play_everywhere
	[ "$(holdings snd_intel8x0; holdings snd_ens1370)" = "$before" ] ||
		fail "they held $before, and now $(holdings snd_intel8x0; holdings snd_ens1370)"
}

capture()
{
	local slot

	for slot in $CAPTURING_SLOTS; do
		/guest/alsa capture "$(card_in "$slot")" 0
	done
}

link_streams()
{
	/guest/alsa linked "$(card_in 15)"
}

use_mixers()
{
	local slot

	for slot in $CAPTURING_SLOTS; do
		/guest/alsa mixer "$(card_in "$slot")"
	done
}

# Usage: expect_in_proc SLOT FILE PATTERN
expect_in_proc()
{
	local file

	file=/proc/asound/card$(card_in "$1")/$2
	grep -q "$3" "$file" || fail "$file has: $(cat "$file")"
}

# After use_mixers, which leaves every switch on.
read_proc_files()
{
	expect_in_proc 14 intel8x0 'codecs ready *: primary'
	expect_in_proc 14 'codec97#0/ac97#0-0+regs' '^0:7c = 8384'
	expect_in_proc 15 audiopci 'MIC +5V bias *: on'
	expect_in_proc 15 ak4531 'MIC gain *: +30dB'
	expect_in_proc 12 ak4531 'Asahi Kasei'
}

# QEMU's port takes every byte, and receives none.
use_midi()
{
	local port

	port=/dev/snd/midiC$(card_in 15)D0
	printf '\220\074\177' >"$port"
	expect_in_proc 15 midi0 'Tx bytes *: [34]$'
	timeout 1 cat "$port" || [ $? = 143 ] || fail "its input did not wait"
}

# QEMU starts an ES1370's recording again as it wakes, so this comes before any clip.
suspend()
{
	echo deep >/sys/power/mem_sleep
	echo mem >/sys/power/state
	[ "$(cat /sys/power/suspend_stats/success)" = 1 ] || fail "the machine did not sleep"
}

# Usage: expect_idle MODULE HOLDINGS
expect_idle()
{
	[ "$(caps_of "$1" instances)" = 0 ] || fail "a principal outlived its card"
	[ "$(caps_of "$1" leftovers)" = 0 ] || fail "a card left something: $(holdings "$1")"
	[ "$(holdings "$1")" = "$2" ] || fail "$1 held $2, and now $(holdings "$1")"
}

# Leaves the module with no card, as one that never had any.
load_without_cards()
{
	echo 0 >/sys/bus/pci/drivers_autoprobe
	modprobe "$@"
	echo 1 >/sys/bus/pci/drivers_autoprobe
}

# Usage: bind_and_unbind MODULE [PARAMETER...]
bind_and_unbind()
{
	local idle slot

	load_without_cards "$@"
	idle=$(holdings "$1")
	for slot in $(slots_of "$1"); do
		tell_driver "$1" bind "$slot"
	done
	expect_principals "$1"
	case $* in
	*joystick*) wait_until test -e /sys/bus/gameport/devices/gameport0 ;;
	esac
	unbind_cards "$1"
	expect_idle "$1" "$idle"
	rmmod "$1"
	echo "with no card, $1 holds: $idle"
}

# Usage: cross_cards MODULE CULPRIT-SLOT VICTIM-SLOT
cross_cards()
{
	local control=/sys/kernel/debug/kisolate_cross_sound culprit victim report

	culprit=$(address_of "$2")
	victim=$(address_of "$3")
	modprobe kisolate_cross_sound

	echo "clean $culprit $victim" >$control
	play_clip "$2" 0 0
	grep -qx 'changed 0' $control || fail "the clean twin changed the other card"

	echo "plant $culprit $victim" >$control
	report=$(expect_stop "$1" /guest/alsa play "$(card_in "$2")" 0 0) || fail "$report"
	echo "$report"
	echo "$report" | grep -qF "principal: $1 ($culprit)" || fail "wrong principal"
	echo "$report" | grep -qF "owner: $1 ($victim)" || fail "wrong owner"
	grep -qx 'changed 0' $control || fail "the other card was changed"

	echo "clean $culprit $victim" >$control
	play_clip "$3" 0 1
}

# ALSA leaks a PCM's playback device if its capture device cannot be registered, confined or
# not, and freeing the card then waits for ever.
spare_pcm_registration()
{
	modprobe snd-pcm
	spare_function snd_pcm_dev_register
}

# Usage: fail_probes MODULE STRIDE
# A probe makes too many allocations to get far by chance, so each attempt loses a later one.
fail_probes()
{
	local idle slot nth=1 refused=0 left=0

	slot=$(slots_of "$1" | cut -d' ' -f3)
	set_failures 0
	spare_pcm_registration
	while [ "$left" = 0 ]; do
		# snd-ens1370 takes only a few cards in its life.
		[ -d "/sys/module/$1" ] || load_without_cards "$1"
		idle=$(holdings "$1")
		left=$(
			exec 3>"/sys/bus/pci/drivers/$1/bind"
			address=$(address_of "$slot")
			echo $nth >/proc/self/fail-nth
			echo "$address" >&3 2>/dev/null || true
			read -r left </proc/self/fail-nth || left=0
			echo 0 >/proc/self/fail-nth
			echo "$left"
		)
		if [ -e "/sys/bus/pci/drivers/$1/$(address_of "$slot")" ]; then
			unbind_cards "$1"
			expect_idle "$1" "$idle"
			rmmod "$1"
		else
			expect_idle "$1" "$idle"
			refused=$((refused + 1))
		fi
		nth=$((nth + $2))
	done
	[ $refused -gt 0 ] || fail "no probe failed"
	echo "$1: $refused probes failed cleanly, in about $nth allocations"
}

# A clip that was played to its end is named, and so has to be right.
work_and_note_clips()
{
	play_everywhere >>/tmp/played
	capture
	link_streams
	use_mixers
	read_proc_files
	use_midi
}

fail_work()
{
	local before

	before=$(holdings snd_intel8x0; holdings snd_ens1370)
	: >/tmp/played
	for _ in $(seq "$1"); do
		with_failing_allocations work_and_note_clips
	done
	grep '^played clip' /tmp/played || true
	[ "$(holdings snd_intel8x0; holdings snd_ens1370)" = "$before" ] ||
		fail "they held $before, and now $(holdings snd_intel8x0; holdings snd_ens1370)"
}

run_steps "$@"
