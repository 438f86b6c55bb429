#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: bootstrap.sh TARBALL
# As root: packs a Debian 12 with systemd and DKMS, and with no kernel.
set -eu

PACKAGES=systemd-sysv,udev,kmod,initramfs-tools,busybox,dkms,gcc,make,libc6-dev,libelf1
PACKAGES=$PACKAGES,systemd-boot-efi,e2fsprogs,iproute2,openssl,zstd,xz-utils

root=$(mktemp -d "$1.XXXXXX")
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
debootstrap --variant=minbase --include=$PACKAGES bookworm "$root"
rm -f "$root"/var/cache/apt/archives/*.deb
tar -c -f "$1.draft" -C "$root" .
mv "$1.draft" "$1"
