#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Usage: module-list.sh names AUTO_CONF
#        module-list.sh check AUTO_CONF MODULES_ORDER
# Prints the modules that CONFIG_KISOLATE_CAPS_MODULES names, or fails if one of
# them was not built as a module. The list never passes through make.

set -euf
export LC_ALL=C

tested="8139too e1000 pcnet32 can can_bcm dm_crypt dm_snapshot dm_zero nvme"
tested="$tested snd_ens1370 snd_intel8x0"

# Only its loopback transport has contracts, and the others could not load beside it.
grep -qsE '^CONFIG_RDS_(TCP|RDMA)=' "$2" || tested="$tested rds"

words() {
	sed -n 's/^CONFIG_KISOLATE_CAPS_MODULES=//p' "$1" | tr ',\t\r' '   '
}

module_name() {
	printf '%s\n' "${1%.ko}" | tr - _
}

is_in() {
	sed 's|.*/||; s|\.k\{0,1\}o$||' "$2" 2>/dev/null | tr - _ | grep -qxF -- "$1"
}

status=0
for word in $(words "$2"); do
	name=$(module_name "$word")
	case $1:$name in
	names:tested) echo "$tested" ;;
	names:*[!A-Za-z0-9_]* | check:tested) ;;
	names:*) echo "$name" ;;
	*)
		is_in "$name" "$3" && continue
		cause="this configuration builds no such module"
		is_in "$name" modules.builtin && cause="it is built in, and only modules can be confined"
		printf 'kisolate: CONFIG_KISOLATE_CAPS_MODULES names "%s", but %s\n' "$word" "$cause" >&2
		status=1
		;;
	esac
done
exit $status
