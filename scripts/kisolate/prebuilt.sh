#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Usage: prebuilt.sh LIST READELF [ARG...]
# Prints those of the objects in the file LIST that have no kisolate note,
# unless they are known to hold no code.

list=$1
shift

holds_only_data() {
	sections=$("$@") || return 1
	! printf '%s\n' "$sections" |
		grep -E ' PROGBITS +[0-9a-f]+ [0-9a-f]+ 0*[1-9a-f][0-9a-f]* [0-9a-f]+ +[A-Z]*X' -q
}

xargs grep -LF .note.kisolate < "$list" | while read -r object; do
	holds_only_data "$@" -SW "$object" || printf '%s\n' "$object"
done
