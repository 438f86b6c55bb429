# SPDX-License-Identifier: GPL-2.0

obj-y := ageing.o alloc.o bind.o caches.o owner.o pool.o
obj-y += replace_containers.o replace_copies.o replace_kmalloc.o
