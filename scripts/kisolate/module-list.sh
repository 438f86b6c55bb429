#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Usage: module-list.sh CAPS|RERAND names AUTO_CONF
#        module-list.sh CAPS|RERAND check AUTO_CONF MODULES_ORDER
# Prints the modules that CONFIG_KISOLATE_<list>_MODULES names, or fails if one of
# them was not built as a module. The list never passes through make.

set -euf
export LC_ALL=C

symbol=CONFIG_KISOLATE_$1_MODULES
list=$1
shift

# Make exports the names, and Linux starts no program that has a variable of 128 KiB.
max_length=65536

die() {
	printf 'kisolate: %s\n' "$*" >&2
	exit 1
}

if [ ! -f "$2" ] || [ ! -r "$2" ]; then
	die "cannot read $symbol from $2"
fi

tested="8139too e1000 pcnet32 can can_bcm dm_crypt dm_snapshot dm_zero nvme"
tested="$tested snd_ens1370 snd_intel8x0"

# Only its loopback transport has contracts, and the others could not load beside it.
grep -qsE '^CONFIG_RDS_(TCP|RDMA)=' "$2" || tested="$tested rds"

# Each list has one word that stands for many modules. For make, % is all of them.
if [ "$list" = CAPS ]; then
	keyword=tested meaning=$tested ability="be confined"
else
	keyword='*' meaning=% ability=move
fi

length=$(sed -n "s/^$symbol=//p" "$2" | head -c $((max_length + 2)) | wc -c)
[ "$length" -le $((max_length + 1)) ] || die "$symbol is longer than $max_length bytes"

# One a line. What cannot be seen, such as a pasted no-break space, is shown as "?".
words() {
	sed -n "s/^$symbol=//p" "$1" | tr -s ', \t\r' '\n' | sed '/^$/d; s/[^!-~]/?/g'
}

# In one process, since a distribution's list has thousands of names.
words "$2" | awk -v command="$1" -v order="${3-}" -v symbol="$symbol" -v keyword="$keyword" \
	-v meaning="$meaning" -v ability="$ability" '
function read_modules(file, modules,    path, parts, count, status) {
	while ((status = (getline path < file)) > 0) {
		sub(/\.k?o\r?$/, "", path)
		gsub(/-/, "_", path)
		if ((count = split(path, parts, "/")))
			modules[parts[count]] = 1
	}
	return status == 0
}

function fail(message) {
	print "kisolate: " message | "cat >&2"
	failed = 1
}

BEGIN {
	if (command != "names" && !read_modules(order, built)) {
		fail("cannot read the list of modules " order)
		exit
	}
	if (command != "names")
		read_modules("modules.builtin", built_in)
}

{
	name = $0
	sub(/\.ko$/, "", name)
	gsub(/-/, "_", name)
	is_name = name ~ /^[A-Za-z0-9_]+$/
}

name == keyword {
	if (command == "names" && !expanded++)
		print meaning
	next
}

command == "names" {
	if (is_name)
		print name
	next
}

# Make never gets any other name, even if there is such a module.
!is_name || !(name in built) {
	cause = "this configuration builds no such module"
	if (name in built)
		cause = "a list can hold only names of letters, digits, - and _"
	if (name in built_in)
		cause = "it is built in, and only modules can " ability
	fail(symbol " names \"" $0 "\", but " cause)
}

END {
	close("cat >&2")
	exit failed
}'
