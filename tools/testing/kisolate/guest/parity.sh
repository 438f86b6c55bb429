#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash disable=SC2317 # Steps are called through step().
# Usage: parity.sh SECONDS [SET_UP]
# Runs each line "NAME COMMAND" of /parity/jobs for at most SECONDS, beside working drivers.
# It judges no job: rig/parity_transcript.py reads what it prints.

# shellcheck source=tools/testing/kisolate/guest/workload.sh
. /guest/workload.sh
# shellcheck source=tools/testing/kisolate/guest/furnish.sh
. /guest/furnish.sh

LIMIT=$1

set_up()
{
	furnish
	mount -t ext4 /dev/$DISK /mnt
	eval "$1"
	sync
}

# What follows runs around every job. It starts no program, which is slow under emulation.
count()
{
	local number read_sectors written_sectors

	read -r _ _ read_sectors _ _ _ written_sectors _ </sys/block/$DISK/stat
	sectors=$((read_sectors + written_sectors))
	violations=0
	[ -e $KISOLATE ] || return 0
	while read -r _ number; do
		violations=$((violations + number))
	done <$KISOLATE/violations
}

has_feature()
{
	local feature

	while read -r feature; do
		[ "$feature" != "$2" ] || return 0
	done <"$KISOLATE/domains/$1/features"
	return 1
}

list_moves()
{
	local driver number

	moves=
	for driver in $DRIVERS; do
		[ -e "$KISOLATE/domains/$driver/moves" ] || continue
		read -r number <"$KISOLATE/domains/$driver/moves"
		moves="$moves $driver=$number"
	done
}

# Whether each driver has moved since list_moves(). A short job may end before the next move.
have_moved()
{
	local entry number tries=600

	[ -n "$moves" ] || return 1
	for entry in $moves; do
		until read -r number <"$KISOLATE/domains/${entry%=*}/moves" &&
			[ "$number" -gt "${entry#*=}" ]; do
			tries=$((tries - 1))
			[ $tries -gt 0 ] || return 1
			sleep 0.05
		done
	done
}

are_protected()
{
	local driver

	have_moved || return 1
	for driver in $CONFINED; do
		has_feature "$driver" caps || return 1
	done
}

# Both logs get the marks. A job's last line may lack its end.
mark()
{
	echo "kisolate-job: $*" >/dev/kmsg
	printf '\nkisolate-job: %s\n' "$*"
}

run_job()
{
	local status protected=0 old_sectors=$sectors old_violations=$violations

	list_moves
	mark begin "$1"
	# GNU timeout leads a process group, by which the job's leftovers are found.
	eval "/usr/bin/timeout -k 10 $LIMIT $2 &"
	wait $!
	status=$?
	kill -KILL -$! 2>/dev/null
	sync
	! are_protected || protected=1
	count
	mark end "$1" status=$status violations=$((violations - old_violations)) \
		sectors=$((sectors - old_sectors)) protected=$protected
}

drivers_still_work()
{
	wait_until umount /mnt
	use_disk
	send_traffic tcp
}

step()
{
	(set -e; "$@")
	# shellcheck disable=SC2181 # A condition would switch "set -e" off.
	[ $? = 0 ] || fail "failed: $*"
}

step load_drivers
step check_protected
step set_up "${2-}"
count
while read -r name command; do
	run_job "$name" "$command" </dev/null
done </parity/jobs
step drivers_still_work
