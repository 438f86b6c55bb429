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

words() {
	sed -n "s/^$symbol=//p" "$1" | tr ',\t\r' '   '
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
	names:"$keyword") echo "$meaning" ;;
	names:*[!A-Za-z0-9_]* | check:"$keyword") ;;
	names:*) echo "$name" ;;
	*)
		is_in "$name" "$3" && continue
		cause="this configuration builds no such module"
		is_in "$name" modules.builtin &&
			cause="it is built in, and only modules can $ability"
		printf 'kisolate: %s names "%s", but %s\n' "$symbol" "$word" "$cause" >&2
		status=1
		;;
	esac
done
exit $status
