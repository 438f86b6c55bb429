#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: disk.sh TARBALL STAGE DISK
# As root, in a mount namespace of its own: lays the directory STAGE over the system in
# TARBALL, runs its /guest/debian/prepare.sh there, and makes a disk that UEFI can boot.
set -eu

ESP_MIB=128
ROOT_MIB=3000

work=$(mktemp -d "$3.XXXXXX")
root=$work/root
trap 'umount -qR "$root/proc" || true; rm -rf --one-file-system "$work"' EXIT

mkdir "$root"
tar -x -f "$1" -C "$root"
tar -c -f - -C "$2" . | tar -x -f - -C "$root" --no-same-owner --keep-directory-symlink
mount -t proc none "$root/proc"
chroot "$root" env -i PATH=/usr/sbin:/usr/bin sh /guest/debian/prepare.sh
umount "$root/proc"

mkfs.vfat -C "$work/esp.img" $((ESP_MIB << 10))
mcopy -s -i "$work/esp.img" "$root"/esp/* ::
rm -r "$root/esp"

rm -f "$3"
truncate -s $((ESP_MIB + ROOT_MIB + 2))M "$3"
sfdisk -q "$3" <<-EOF
	label: gpt
	start=1MiB, size=${ESP_MIB}MiB, type=uefi
	size=${ROOT_MIB}MiB, type=linux
EOF
dd if="$work/esp.img" of="$3" bs=1M seek=1 conv=notrunc,sparse status=none
mke2fs -q -F -t ext4 -L root -d "$root" -E offset=$(((ESP_MIB + 1) << 20)) "$3" ${ROOT_MIB}M
chown --reference="$2" "$3"
