# SPDX-License-Identifier: GPL-2.0
# Builds kisolate-status, in O= if that is given. LDFLAGS=-static suits an initramfs.

prefix ?= /usr/local
sbindir ?= $(prefix)/sbin
CFLAGS ?= -O2
INSTALL ?= install

program := $(if $(O),$(O)/)kisolate-status
sources := $(sort $(wildcard *.c))

.PHONY: all install uninstall clean

all: $(program)

$(program): $(sources) $(wildcard *.h) Makefile
	@mkdir -p $(@D)
	$(CC) -std=gnu11 -Wall -Wextra $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $(sources)

install: $(program)
	$(INSTALL) -D -m 755 $< "$(DESTDIR)$(sbindir)/kisolate-status"

uninstall:
	$(RM) "$(DESTDIR)$(sbindir)/kisolate-status"

clean:
	$(RM) $(program)
