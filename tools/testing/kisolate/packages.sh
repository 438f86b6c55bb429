#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: packages.sh GROUP...
# Names the Debian packages that are missing for these jobs, then installs them.
# It is a shell script because Python may be one of them.
set -eu

die()
{
	printf 'kisolate: %s\n' "$*" >&2
	exit 1
}

packages_of()
{
	case $1 in
	make | git) echo "$1" ;;
	python) command -v python3 >/dev/null || echo python3 ;;
	source)
		echo python3 make xz-utils
		[ -n "${KISOLATE_TREE-}" ] || echo linux-source-6.12
		;;
	build)
		echo gcc g++ libc6-dev binutils bc bison flex perl ccache libelf-dev libssl-dev
		case ${KISOLATE_LLVM-} in
		'') packages_of gcc ;;
		1 | -19) packages_of clang ;;
		*) die "LLVM=$KISOLATE_LLVM is not supported: use LLVM=1 or LLVM=-19 for" \
			"Clang 19, or leave it out for GCC" ;;
		esac
		;;
	gcc) echo gcc-12-plugin-dev ;;
	clang) echo clang-19 lld-19 llvm-19 llvm-19-dev ;;
	guest) echo qemu-system-x86 busybox-static kmod e2fsprogs ;;
	menu) echo libncurses-dev pkgconf ;;
	lint) echo dpkg-dev git patch python3-venv shellcheck clang-format-19 llvm-19-tools ;;
	suite) echo dmsetup ethtool ovmf rsync sparse stress-ng ;;
	bench) echo gnuplot-nox ;;
	soak) echo bindfs fio iperf3 ;;
	distro)
		echo linux-config-6.12 openssl pahole zstd cpio debhelper rpm debootstrap fdisk \
			dosfstools mtools libbpf-dev
		;;
	upstream) echo gcc-multilib libcap-dev python3-sphinx python3-yaml ;;
	*) die "unknown package group $1" ;;
	esac
}

as_root()
{
	if [ "$(id -u)" = 0 ]; then
		"$@"
	else
		sudo "$@"
	fi
}

install_missing()
{
	# shellcheck disable=SC2086 # A list of words.
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 \
		install -y -q --no-install-recommends $missing >&2
}

wanted=
for group; do
	wanted="$wanted $(packages_of "$group")"
done

missing=
for package in $wanted; do
	case "$missing " in
	*" $package "*) continue ;;
	esac
	[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
		missing="$missing $package"
done
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
	echo "* this is not Debian; going on as if these were installed:$missing" >&2
	exit 0
fi

echo "* installing missing Debian packages:$missing" >&2
[ "$(id -u)" = 0 ] || command -v sudo >/dev/null ||
	die "sudo is missing. As root, run: apt-get install$missing"
# An unreachable third-party source need not stop us, so only the install decides.
as_root apt-get -q update >&2 || echo "* apt-get update failed; trying the lists at hand" >&2
install_missing ||
	die "could not install:$missing. They are in Debian 12, with its security archive enabled."
