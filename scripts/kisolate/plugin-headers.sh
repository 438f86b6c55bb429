#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Usage: plugin-headers.sh COMPILER [ARG...]
# Prints the directory of the compiler's plugin headers, or fails and names the
# package that has them.

set -eu

version=$("$@" -dumpversion)
major=${version%%.*}

if "$@" -dM -E -x c /dev/null | grep -q __clang__; then
	dir=$("$@" -print-resource-dir)/../../../include
	probe=llvm/Passes/PassPlugin.h
	packages="llvm-$major-dev (Debian, Ubuntu) or llvm-devel (Fedora)"
else
	dir=$("$@" -print-file-name=plugin)/include
	probe=plugin-version.h
	packages="gcc-$major-plugin-dev (Debian, Ubuntu) or gcc-plugin-devel (Fedora)"
fi

if [ ! -e "$dir/$probe" ]; then
	echo "kisolate: the compiler's plugin headers are missing: install $packages" >&2
	exit 1
fi

cd "$dir" && pwd -P
