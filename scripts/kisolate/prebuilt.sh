#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Usage: prebuilt.sh LIST READELF [ARG...]
# Prints those of the objects in the file LIST that have no kisolate note,
# unless they are known to hold no code. Make ignores the exit status, so what
# cannot be read is printed too: silence would claim protection for it.

export LC_ALL=C

list=$1
shift

# Readelf can complain of a damaged object and still succeed.
holds_only_data() {
	sections=$("$@" 2>&1) || return 1
	printf '%s\n' "$sections" | awk '
		/ [0-9a-f]+ [0-9a-f]+ 0*[1-9a-f][0-9a-f]* [0-9a-f]+ +[A-Za-z]*X/ { doubt = 1 }
		tolower($0) ~ /(error|warning): / { doubt = 1 }
		/^ *\[ *0\] +NULL / { listed = 1 }
		END { exit doubt || !listed }'
}

if [ ! -f "$list" ] || [ ! -r "$list" ]; then
	printf 'kisolate: cannot read the list of objects %s\n' "$list" >&2
	printf '%s\n' "$list"
	exit 1
fi

grep -a . "$list" | xargs -r -d '\n' grep -D skip -lF -- .note.kisolate |
	grep -avxFf - "$list" | grep -a . | while IFS= read -r object; do
	case $object in
	/*) path=$object ;;
	*) path=./$object ;;
	esac
	{ [ -f "$path" ] && holds_only_data "$@" -SW "$path"; } || printf '%s\n' "$object"
done
