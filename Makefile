# SPDX-License-Identifier: GPL-2.0
# The commands of the overlay repository. "make help" lists them.

PYTHON ?= python3

# A user's text travels in the environment, unexpanded, so that neither make nor
# the shell ever interprets it.
unexport KERNEL LLVM SHARD SCRATCH FILES OUT SIGNOFF ASSISTED_BY
MAKEOVERRIDES :=
export KISOLATE_TREE := $(value KERNEL)
export KISOLATE_LLVM := $(value LLVM)
export KISOLATE_SHARD := $(value SHARD)
export KISOLATE_SCRATCH := $(value SCRATCH)
export KISOLATE_FILES := $(value FILES)
export KISOLATE_OUT := $(value OUT)
export KISOLATE_SIGNOFF := $(value SIGNOFF)
export KISOLATE_ASSISTED_BY := $(value ASSISTED_BY)

packages = sh tools/testing/kisolate/packages.sh
python = PYTHONPATH=scripts/kisolate:tools/testing/kisolate $(PYTHON)
require = [ -n "$$$(1)" ] || { echo 'kisolate: make $@ needs $(2)' >&2; exit 2; }

.NOTPARALLEL:
.PHONY: help run shell menuconfig install uninstall check test test-all bench \
	coverage dist deb flat-patch patches edit-patches refresh-patches

help:
	@printf '%s\n' \
	'Try it:' \
	'  make run                   build a hardened kernel, boot it, show it at work' \
	'  make shell                 a root shell in the guest' \
	'  make menuconfig            configure the kernel of "run" and "shell"' \
	'Use it:' \
	'  make install KERNEL=dir    lay kisolate onto a Linux 6.12.y tree' \
	'  make uninstall KERNEL=dir  take it off again' \
	'Ship it:' \
	'  make dist                  write kisolate-VERSION.tar.xz' \
	'  make deb [OUT=dir]         write kisolate_VERSION_all.deb, to build-depend on' \
	'  make flat-patch KERNEL=dir [OUT=dir]' \
	'                             write kisolate-VERSION.patch, for a patch queue' \
	'  make patches KERNEL=dir OUT=dir [SIGNOFF=1] [ASSISTED_BY=text]' \
	'                             write the upstream series' \
	'Test and measure it:' \
	'  make check                 linters, tool tests and plugin tests' \
	'  make test                  check, and the guest suites with both compilers' \
	'  make test-all [SHARD=name] the slow matrix; it resumes. SHARD=list names its parts' \
	'  make bench                 costs beside a stock kernel' \
	'  make coverage              the branches that no guard covers, and why' \
	'Change the hook patches:' \
	'  make edit-patches SCRATCH=dir [FILES="mm/slub.c ..."]' \
	'                             a git repository with one commit a patch' \
	'  make refresh-patches SCRATCH=dir' \
	'                             write its commits back to patches/' \
	'Variables:' \
	'  LLVM=1 or LLVM=-19         Clang 19 instead of GCC' \
	'  KERNEL=dir                 build from a copy of this tree, not from linux-source-6.12'

run shell:
	@$(packages) source build guest
	@$(python) -m rig $@

bench:
	@$(packages) source build gcc clang guest bench
	@$(python) -m bench

coverage:
	@$(packages) source build
	@$(python) -m rig $@

menuconfig:
	@$(packages) source build menu
	@$(python) -m rig $@

check:
	@$(packages) source build gcc clang lint
	@$(python) -m rig $@

test:
	@$(packages) source build gcc clang lint guest suite
	@$(python) -m rig $@

test-all:
	@$(packages) source build gcc clang lint guest suite distro soak upstream
	@$(python) -m rig $@

install uninstall:
	@$(call require,KISOLATE_TREE,KERNEL=dir)
	@$(packages) python
	@$(python) -m overlay $@ -- "$$KISOLATE_TREE"

dist:
	@$(packages) python
	@$(python) -m overlay $@

deb:
	@$(packages) python
	@$(python) -m overlay $@ -- "$${KISOLATE_OUT:-.}"

flat-patch:
	@$(call require,KISOLATE_TREE,KERNEL=dir)
	@$(packages) python git
	@$(python) -m overlay $@ -- "$$KISOLATE_TREE" "$${KISOLATE_OUT:-.}"

patches:
	@$(call require,KISOLATE_TREE,KERNEL=dir)
	@$(call require,KISOLATE_OUT,OUT=dir)
	@[ "$${KISOLATE_SIGNOFF:-1}" = 1 ] || \
		{ echo 'kisolate: give SIGNOFF=1 to sign off, or leave it out' >&2; exit 2; }
	@$(packages) python git
	@$(python) -m overlay $@ $${KISOLATE_SIGNOFF:+--signoff} \
		--assisted-by="$$KISOLATE_ASSISTED_BY" -- "$$KISOLATE_TREE" "$$KISOLATE_OUT"

edit-patches:
	@$(call require,KISOLATE_SCRATCH,SCRATCH=dir)
	@$(packages) source git
	@$(python) -m rig $@

refresh-patches:
	@$(call require,KISOLATE_SCRATCH,SCRATCH=dir)
	@$(packages) python git
	@$(python) -m overlay refresh -- "$$KISOLATE_SCRATCH"
