#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Runs the modules of samples/kisolate. Each argument is a step.

# shellcheck source=tools/testing/kisolate/guest/confinement.sh
. /guest/confinement.sh

SERVER=$KISOLATE/domains/spool_server
CLIENT=$KISOLATE/domains/spool_client

# Usage: same WHAT ACTUAL EXPECTED
same()
{
	[ "$2" = "$3" ] || fail "$1: got '$2', not '$3'"
}

keys()
{
	grep -qx 'pks on' $KISOLATE/features || fail "pks is off"
}

client_alone()
{
	! insmod /lib/modules/*/spool_client.ko || fail "it loaded without its server"
}

server()
{
	modprobe spool_server
	is_confined spool_server
}

session()
{
	local seen

	seen=$(dmesg | wc -l)
	modprobe spool_client
	is_confined spool_client
	same "the log" "$(dmesg | tail -n +$((seen + 1)) | grep -o 'spool_[a-z]*: .*')" \
		'spool_client: the server says "welcome"
spool_server: took "hello", a struct spool_job
spool_client: a good job: 0
spool_client: a bad job: -74
spool_client: unread: 1'

	same "the parent" "$(cat "$CLIENT/parent")" spool_server
	same "the client's objects" "$(grep '^object ' "$CLIENT/objects")" ""
	same "the server's objects" \
		"$(awk '$1 == "object" { print $3, $4 }' "$SERVER/objects" | sort | xargs)" \
		"4096 high 8 secret"
	same "the services" "$(grep '^service ' "$SERVER/entries" | sort | xargs)" \
		"service close spool_client service open spool_client"

	! rmmod spool_server || fail "a parent went before its child"
	rmmod spool_client
}

unload()
{
	rmmod spool_server
}

run_steps "$@"
