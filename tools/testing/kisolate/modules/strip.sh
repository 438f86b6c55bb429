#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: strip.sh DIR
# Strips two of the modules built in DIR as hard as a packager can. Kbuild has
# no step after the final link in which an external module could do this.
set -eu

cd -- "${1:?usage: strip.sh DIR}"
strip --strip-unneeded kisolate_strip_gnu.ko
"${LLVM_STRIP:-llvm-strip-19}" --strip-unneeded kisolate_strip_llvm.ko
