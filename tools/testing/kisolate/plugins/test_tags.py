# SPDX-License-Identifier: GPL-2.0
"""GCC with the plugin gives the prototypes of the kernel's headers the tags that Clang does."""

import re

import pytest
from coverage_report.elf import Elf

from .commands import run, succeeded
from .compilers import CFI, CLANG, GCC, Build
from .trees import BASE_CONFIG, VARIABLES, Tree

HEADERS = """
    linux/acpi linux/blk-mq linux/bpf linux/clk-provider linux/crypto linux/device-mapper
    linux/dma-mapping linux/dmaengine linux/efi linux/etherdevice linux/ethtool linux/fb
    linux/filter linux/fs linux/ftrace linux/hid linux/i2c linux/input linux/interrupt
    linux/iommu linux/irq linux/jbd2 linux/kprobes linux/libata linux/lsm_hooks linux/mm
    linux/module linux/netdevice linux/nfs_fs linux/pci linux/perf_event linux/phy
    linux/regmap linux/security linux/serial_core linux/syscalls linux/tty linux/usb
    linux/virtio crypto/aead crypto/skcipher drm/drm_atomic_helper net/mac80211 net/tcp
    scsi/scsi_host sound/pcm
"""
# What the headers have too few of.
ODDITIES = """
    typedef struct { int a; } nameless_t;
    typedef nameless_t renamed_t;
    typedef int vector_t __attribute__((vector_size(16)));
    void odd_arrays(int (*)[4], const char (*)[2][3], int (*)[], long[5]);
    void odd_qualifiers(const volatile int *, int *const *, char *__restrict *, const int);
    void odd_names(nameless_t, renamed_t *, const renamed_t *, vector_t *);
    unsigned __int128 odd_integers(char, signed char, unsigned char, _Bool, long long, __int128);
    void (*odd_functions(void (*)(void), void (**)(void), int (*)(const char *, ...)))(int);
    long __attribute__((ms_abi)) odd_convention(void *);
"""


@pytest.fixture(scope="module")
def header_flags(tree):
    """One configuration for both compilers, so that they see the same declarations."""
    prepared = Tree(tree.source, tree.output.with_name("prepared"))
    prepared.seed(
        *BASE_CONFIG, "CONFIG_NET=y", "CONFIG_INET=y", "CONFIG_PCI=y", "CONFIG_SECURITY=y"
    )
    succeeded(prepared.make(*VARIABLES[CLANG], "olddefconfig", "prepare0"))
    directories = [
        root / base / kind
        for base in ("arch/x86/include", "include")
        for root, kinds in (
            (tree.source, ("", "uapi")),
            (prepared.output, ("", "generated", "generated/uapi")),
        )
        for kind in kinds
    ]
    return [
        *("-nostdinc", "-w", "-funsigned-char", "-fshort-wchar", "-D__KERNEL__"),
        *('-DKBUILD_MODNAME="tags"', *(f"-I{directory}" for directory in directories)),
        *("-include", "linux/kconfig.h", "-include", "linux/compiler_types.h"),
    ]


def declared_functions(prelude, flags, directory):
    source, listing = directory / "prelude.c", directory / "declarations"
    source.write_text(prelude)
    run([*Build(GCC).command(()), *flags, "-fsyntax-only", "-aux-info", listing, source])
    names = re.findall(r"\*/ (?:extern|static) [^;]*?(\w+) \((?!\*)", listing.read_text())
    # The others are declared within functions, or exist for one compiler only.
    return sorted({name for name in names if not name.startswith("__")})


def tags_from(compiler, source, flags):
    build = Build(compiler, thunks=True, kcfi=compiler == CLANG)
    obj = build.compile(source, source.with_name(f"{compiler.name}.o"), CFI, *flags)
    prefix = "__kcfi_typeid_like_"
    symbols = (symbol for symbol in Elf(obj).symbols if symbol.name.startswith(prefix))
    return {symbol.name.removeprefix(prefix): symbol.value for symbol in symbols}


def test_both_compilers_give_the_same_tags(header_flags, tmp_path):
    prelude = "".join(f"#include <{name}.h>\n" for name in HEADERS.split()) + ODDITIES
    names = declared_functions(prelude, header_flags, tmp_path)
    source = tmp_path / "tags.c"
    source.write_text(
        prelude
        + "".join(
            f"#undef {n}\nextern typeof({n}) like_{n}; void *at_{n} = like_{n};\n" for n in names
        )
    )
    gcc, clang = (tags_from(compiler, source, header_flags) for compiler in (GCC, CLANG))

    assert sorted(gcc) == sorted(clang) == names
    assert "odd_functions" in names
    assert len(set(clang.values())) > 5000
    assert [name for name in names if gcc[name] != clang[name]] == []
    print(f"{len(names)} functions, {len(set(clang.values()))} prototypes")
