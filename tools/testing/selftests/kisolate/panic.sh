#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: panic.sh FAULT
# Runs a fault's clean twin, then the fault, which must halt the machine.
set -eu

fault=${1:?usage: panic.sh FAULT}
control=/sys/kernel/debug/kisolate_fault

echo "TAP version 13"
echo "1..1"
modprobe kisolate_fault
echo "$fault kernel" > $control
grep -qx "landings 1" $control
echo "ok 1 the clean twin of $fault survives"

# Lets the serial port drain: a panic drops what is still queued.
sleep 1
echo "kisolate-test: expect-begin" > /dev/kmsg
echo "$fault user" > $control
echo "not ok 2 $fault did not panic"
exit 1
