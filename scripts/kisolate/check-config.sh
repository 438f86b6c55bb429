#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
#
# Usage: check-config.sh CONFIG FRAGMENT COMPILER [ARG...]
# Fails, naming the cause, unless all of kisolate.config took effect.

set -eu

config=$1
fragment=$2
shift 2

enabled() {
	grep -q "^CONFIG_$1=y" "$config"
}

moves() {
	[ "${1#KISOLATE_RERAND}" != "$1" ]
}

is_for_modules() {
	[ "$1" = KISOLATE_SLAB ] || [ "$1" = KISOLATE_CAPS ] || [ "$1" = KISOLATE_PIC ] ||
		moves "$1"
}

cause() {
	if ! enabled X86_64; then
		echo "kisolate is for x86-64 only (CONFIG_64BIT)"
	elif [ "$1" = KISOLATE_PKS ]; then
		echo "it needs CONFIG_KISOLATE_CAPS=y and CONFIG_KISOLATE_SLAB=y"
	elif is_for_modules "$1" && ! enabled MODULES; then
		echo "it needs CONFIG_MODULES=y"
	elif [ "$1" = KISOLATE_PIC ] && ! enabled LTO; then
		echo "with CONFIG_CFI_CLANG, it needs 16-byte function alignment"
	elif [ "$1" = KISOLATE_SLAB ]; then
		echo "it cannot be combined with CONFIG_SLUB_TINY"
	elif moves "$1" && enabled KISOLATE_RERAND; then
		echo "it needs CONFIG_VMAP_STACK=y, and cannot be combined with CONFIG_DEBUG_ENTRY"
	elif moves "$1" && { ! enabled UNWINDER_ORC || enabled FRAME_POINTER; }; then
		echo "it needs CONFIG_UNWINDER_ORC=y, and no frame pointers"
	elif moves "$1" && enabled KISOLATE_CAN_INSTRUMENT && ! enabled KISOLATE_PIC; then
		echo "it needs CONFIG_KISOLATE_PIC=y"
	elif { [ "$1" = KISOLATE_CAPS ] || moves "$1"; } && ! enabled SMP; then
		echo "it needs CONFIG_SMP=y"
	elif [ "$1" = KISOLATE_CAPS ] && enabled FRAME_POINTER; then
		echo "it cannot be combined with frame pointers (choose CONFIG_UNWINDER_ORC)"
	elif [ "$1" = KISOLATE_CAPS ] && enabled PREEMPT_RT; then
		echo "it cannot be combined with CONFIG_PREEMPT_RT, whose spinlocks hold pointers"
	elif [ "$1" != KISOLATE_RET2USR ] && enabled KISOLATE_CFI; then
		echo "it needs CONFIG_DYNAMIC_FTRACE=y, or no function tracer"
	elif [ "$1" != KISOLATE_RET2USR ] && enabled KISOLATE_CAN_INSTRUMENT; then
		echo "CFI needs CONFIG_X86_KERNEL_IBT, CONFIG_MITIGATION_RETPOLINE" \
			"and 16-byte function alignment"
	elif enabled LTO; then
		echo "it cannot be combined with LTO (choose CONFIG_LTO_NONE)"
	else
		echo "it needs GCC 12 or Clang 19, or later, and the plugin headers"
	fi
}

status=0
symbols=$(sed -n 's/^CONFIG_\(.*\)=y$/\1/p' "$fragment")

for symbol in $symbols; do
	if ! enabled "$symbol"; then
		echo "kisolate: CONFIG_$symbol is not on: $(cause "$symbol")" >&2
		status=1
	fi
done

if ! enabled RUST && grep -qs '^CONFIG_RUST=y' "$config.old"; then
	echo "kisolate: CONFIG_RUST was turned off: Rust code escapes the plugins" >&2
	status=1
fi

"$(dirname "$0")/plugin-headers.sh" "$@" >/dev/null || status=1

exit $status
