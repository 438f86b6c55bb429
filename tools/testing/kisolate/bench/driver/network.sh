# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=dash
# Brings up the guest's two e1000 cards for the rows in devices.c. With the
# second in another namespace, traffic between them has to cross the hub.
set -e

peer=/tmp/peer-namespace
[ -e $peer ] && exit

# Adaptive interrupt moderation would make a row depend on earlier traffic.
modprobe e1000 InterruptThrottleRate=0,0
touch $peer
unshare -n sh -ec "
	mount --bind /proc/self/ns/net $peer
	nsenter -n/proc/1/ns/net ip link set eth1 netns \$\$
	ip address add 192.0.2.2/24 dev eth1
	ip link set eth1 up"
ip address add 192.0.2.1/24 dev eth0
ip link set eth0 up
arp -i eth0 -s 192.0.2.3 02:00:00:00:00:03
# Link negotiation, in guest time.
sleep 5
