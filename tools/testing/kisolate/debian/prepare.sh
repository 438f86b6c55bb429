#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# In the new root: installs the kernel's packages, and fills /esp for systemd-boot.
set -eu

echo kisolate >/etc/hostname
cat >/etc/fstab <<-EOF
	LABEL=root / ext4 defaults 0 1
	/dev/nvme0n1p1 /efi vfat defaults 0 0
EOF
mkdir /efi
useradd -m builder

# Debian's own kernel would put a thousand drivers into its initramfs.
echo MODULES=list >/etc/initramfs-tools/conf.d/modules
printf '%s\n' nvme ext4 crc32c_generic >>/etc/initramfs-tools/modules

# apt fails if the headers cannot have their compiler.
DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends \
	/packages/kernel/*.deb
release=$(ls /lib/modules)

# An emulated compiler is slow, so what is not under test is built here.
if grep -qx core /guest/features; then
	runuser -u builder -- cp -r /guest/samples /home/builder/samples
	runuser -u builder -- make -C "/lib/modules/$release/build" M=/home/builder/samples
else
	dpkg -i /packages/dkms/*.deb
	dkms install -k "$release" /guest/debian/edu-io
fi

cat >/etc/systemd/system/kisolate-test.service <<-'EOF'
	[Unit]
	SuccessAction=reboot
	FailureAction=reboot

	[Service]
	Environment=DEBIAN_FRONTEND=noninteractive
	ExecStart=/guest/debian/steps.sh
	ExecStopPost=sh -c 'echo "kisolate-guest: finished, status $$EXIT_STATUS"'
	ExecStopPost=stty -F /dev/ttyS1 115200
	StandardOutput=file:/dev/ttyS1
	IgnoreSIGPIPE=no

	[Install]
	WantedBy=multi-user.target
EOF
systemctl enable kisolate-test.service
systemctl mask serial-getty@ttyS0.service getty.target

mkdir -p /esp/EFI/BOOT /esp/loader/entries
cp /usr/lib/systemd/boot/efi/systemd-bootx64.efi /esp/EFI/BOOT/BOOTX64.EFI
cp "/boot/vmlinuz-$release" /esp/vmlinuz
cp "/boot/initrd.img-$release" /esp/initrd
printf '%s\n' 'linux /vmlinuz' 'initrd /initrd' "options $(cat /guest/cmdline)" \
	>/esp/loader/entries/debian.conf
