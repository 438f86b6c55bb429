#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Usage: package.sh headers DIR | deb-depends | rpm-requires
# What a headers package needs, for modules that are built against it to be protected.
# Kbuild runs this in the object tree.

set -eu

: "${srctree:?}" "${CC:?}" "${LD:?}" "${OBJCOPY:?}"

setting() {
	sed -n "s/^CONFIG_$1=//p" include/config/auto.conf
}

# The compiler itself, behind a wrapper such as ccache, or a link such as "gcc".
compiler() {
	if [ "$(setting CC_IS_CLANG)" = y ]; then
		$CC -### -c -x c /dev/null 2>&1 | sed -n 's/^ "\([^"]*\)" "-cc1".*/\1/p'
	else
		command -v "$($CC -v 2>&1 | sed -n 's/^COLLECT_GCC=//p')"
	fi | xargs -d '\n' readlink -e
}

for_make() {
	printf '%s\n' "$1" | sed 's/\$/$$/g; s/#/\\#/g'
}

# DKMS asks for "clang" or for nothing, whichever version that is. A compiler that is named
# more exactly stays, and Makefile.flags refuses it if it is the wrong one.
compiler_choice() {
	cc=$(compiler)
	cat <<-EOF
	# kisolate's plugins load only into the compiler that built this kernel.
	kisolate-built-with := $(for_make "$(setting CC_VERSION_TEXT)")
	kisolate-given := \$(if \$(filter command,\$(origin CC)),\$(CC),\$(if \$(LLVM),clang,gcc))
	ifeq (\$(filter-out cc gcc clang,\$(kisolate-given)),)
	kisolate-given-text := \$(shell LC_ALL=C \$(kisolate-given) --version 2>&1 | head -n 1)
	ifneq (\$(kisolate-given-text),\$(kisolate-built-with))
	MAKEOVERRIDES := \$(filter-out CC=% LD=% LLVM=%,\$(MAKEOVERRIDES))
	override CC := $(for_make "$cc")
	override LD := $(for_make "$LD")
	override LLVM := $(for_make "${LLVM-}")
	endif
	endif

	EOF
}

add_headers() {
	# The contracts are compiled into a confined module, and the tools include a few more.
	(cd "$srctree" && find security/kisolate -name '*.h') |
		tar -c -f - -C "$srctree" -T - | tar -x -f - -C "$1"

	if [ "$(setting KISOLATE_PLUGIN)" = y ]; then
		compiler_choice >"$1/Makefile"
		cat "$srctree/Makefile" >>"$1/Makefile"
	fi
}

program() {
	readlink -e "$(command -v "${1%% *}")"
}

deb_of() {
	owner=$(dpkg-query -S "$1" 2>/dev/null) && echo "${owner%%:*}"
}

# GCC refuses a plugin from any other build of itself, even of the same version.
deb_depends() {
	printf 'kisolate:Depends=libelf1, make'
	if [ "$(setting KISOLATE_PLUGIN)" = y ]; then
		cc=$(compiler)
		if package=$(deb_of "$cc"); then
			dpkg-query -W -f ', ${Package} (= ${Version})' "$package"
		else
			echo "kisolate: no package has $cc: modules will need that very file" >&2
		fi
		for tool in "$LD" "$OBJCOPY"; do
			deb_of "$(program "$tool")" || true
		done | sort -u | xargs -r printf ', %s'
	fi
	echo
}

rpm_requires() {
	[ "$(setting KISOLATE_PLUGIN)" = y ] || return 0
	cc=$(compiler)
	package=$(rpm -q --qf '%{NAME} = %{EVR}' -f "$cc" 2>/dev/null) || package=$cc
	echo "%define kisolate_requires $package"
}

case ${1-} in
headers) add_headers "$2" ;;
deb-depends) deb_depends ;;
rpm-requires) rpm_requires ;;
*)
	echo "usage: $0 headers DIR | deb-depends | rpm-requires" >&2
	exit 2
	;;
esac
