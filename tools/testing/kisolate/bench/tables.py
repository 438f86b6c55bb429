# SPDX-License-Identifier: GPL-2.0
"""The rows, the columns and the comparisons between them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from rig.kernel import Kernel
from rig.toolchain import CLANG, Toolchain

from .builds import build_seconds, functions_kib, text_kib

INSTRUCTIONS = "instructions"
KIB = "KiB"
SECONDS = "CPU seconds"


@dataclass(frozen=True)
class Row:
    """The guest runs @setup and then `kbench NAME`, unless @from_build gives the figure.

    @modules are those that the row exercises: the column's features must be in force for them.
    A row that is @alone has a boot to itself. One that is @timed is also measured in time.
    If @columns names any, the row is measured only for those.
    """

    name: str
    group: str
    title: str
    unit: str = INSTRUCTIONS
    setup: str = ""
    modules: tuple[str, ...] = ()
    from_build: Callable[[Kernel], float] | None = None
    alone: bool = False
    timed: bool = False
    columns: tuple[str, ...] = ()

    @property
    def heading(self) -> str:
        return self.title if self.unit == INSTRUCTIONS else f"{self.title} ({self.unit})"

    def applies_to(self, column: "Column") -> bool:
        return not self.columns or column.name in self.columns


@dataclass(frozen=True)
class Column:
    """@features must be on, and all others off. @fragments are in configs/.

    @toolchain overrides the user's choice, and @stock is then the column built with the same.
    So does @cpu. Without it, pks may be off if the user's CPU has no keys.
    A @peer is another hardening, whose configuration may differ from stock's in anything.
    """

    name: str
    title: str
    flavour: str = "hardened"
    features: frozenset[str] = frozenset()
    cmdline: str = ""
    fragments: tuple[str, ...] = ()
    toolchain: Toolchain | None = None
    cpu: str | None = None
    stock: str = "stock"
    peer: bool = False


@dataclass(frozen=True)
class Comparison:
    """@column over @baseline; with @difference, @column less @baseline.

    With @relative, each is first divided by its own stock column.
    """

    title: str
    rows: tuple[str, ...]
    column: str
    baseline: str
    target: float | None = None
    difference: bool = False
    relative: bool = False


_NETWORK = "sh /bench/network.sh"
_DISK = "modprobe nvme; sleep 2"
# With the two of the benchmark, and nvme_core.
_FIVE = f"{_NETWORK}; {_DISK}"
_CRYPT = f"modprobe -a aes_generic ecb xts dm-crypt; {_DISK}"
_CAN = "modprobe -a can-bcm vcan; ip link add vcan0 type vcan; ip link set vcan0 up"
_RDS = "modprobe rds; ip link set lo up"
_DRIVERS = (
    "modprobe -a e1000 8139too pcnet32 nvme ext4 dm-crypt dm-snapshot dm-zero aes_generic ecb xts"
    " can-bcm vcan rds snd-intel8x0 snd-ens1370"
)
_NVME = ("nvme", "nvme_core")
_IN_USE = ("e1000", "ext4", *_NVME)
_ALL_AT_WORK = f"{_NETWORK}; {_DRIVERS}; sleep 2"
_WEB = f"{_NETWORK}; nsenter -n/tmp/peer-namespace httpd -h /tmp"
_ON_DISK = f"{_FIVE}; modprobe -a crc32c_generic ext4; mount -t ext4 /dev/nvme0n1 /mnt"
_KBENCH = ("kbench",)
_CONFINED = ("kbench_confined",)

# Only these get caps.
CONFINED_MODULES = frozenset(
    {"e1000", "pcnet32", "nvme", "dm_crypt", "can", "can_bcm", "rds", *_CONFINED}
)


_timed = partial(Row, timed=True)


def _loading(name: str, module: str) -> Row:
    return Row(name, "loading", f"loading {module}", setup=f"modprobe {module}", modules=(module,))


_PACES = {"1ms": "at 1 ms", "5ms": "at 5 ms", "20ms": "at 20 ms", "100": "among 100 modules"}


def _moving(name: str, title: str, setup: str, modules: tuple[str, ...]) -> list[Row]:
    return [
        Row(f"{name}-{pace}", "moving", f"{title}, {words}", setup=setup, modules=modules)
        for pace, words in _PACES.items()
    ]


# They run in this order: memory at boot first, and hundreds of modules last.
ROWS = (
    Row("text", "size", "kernel text", KIB, from_build=text_kib),
    Row("functions", "size", "sum of function sizes", KIB, from_build=functions_kib),
    Row(
        "build-time",
        "build",
        "building the kernel",
        SECONDS,
        from_build=build_seconds,
        columns=("stock", "hardened", "stock-clang", "hardened-clang"),
    ),
    Row("boot-memory", "size", "memory in use after boot", KIB),
    Row("memory-100", "size", "memory with 100 modules", KIB, _ALL_AT_WORK, _IN_USE, alone=True),
    _timed("null", "syscalls", "null (getppid)"),
    _timed("read", "syscalls", "read"),
    _timed("write", "syscalls", "write"),
    _timed("fstat", "syscalls", "fstat"),
    _timed("open-close", "syscalls", "open+close"),
    _timed("sigaction", "syscalls", "sigaction"),
    _timed("select", "syscalls", "select, 100 descriptors"),
    _timed("page-fault", "syscalls", "page fault"),
    _timed("pipe", "syscalls", "pipe round trip"),
    _timed("unix", "syscalls", "UNIX socket round trip"),
    _timed("fork-exit", "syscalls", "fork+exit"),
    _timed("fork-exec", "syscalls", "fork+exec"),
    _timed("pipe-bandwidth", "ipc", "64 KiB through a pipe"),
    _timed("unix-bandwidth", "ipc", "64 KiB through a UNIX socket"),
    Row("kmalloc-constant", "kmalloc", "kmalloc+kfree, constant size", modules=_KBENCH),
    Row("kmalloc-variable", "kmalloc", "kmalloc+kfree, variable size", modules=_KBENCH),
    Row("kmemdup", "kmalloc", "kmemdup+kfree", modules=_KBENCH),
    Row("pd-alloc", "labels", "pd_alloc+pd_free, or kmalloc", modules=_KBENCH),
    Row("call-in", "labels", "call into a confined module", modules=_CONFINED),
    Row("call-out", "labels", "its call of an import", modules=_CONFINED),
    _timed("crossing", "moving", "null ioctl of a module", modules=_KBENCH),
    Row("mover", "moving", "a second's background, five modules", setup=_FIVE, modules=_NVME),
    _timed("udp", "devices", "e1000 UDP send, 64 bytes", setup=_NETWORK, modules=("e1000",)),
    Row("udp-receive", "devices", "e1000 UDP receive", setup=_NETWORK, modules=("e1000",)),
    _timed("udp-round-trip", "devices", "e1000 UDP round trip", setup=_NETWORK, modules=("e1000",)),
    _timed("tcp", "devices", "e1000 TCP stream, 64 KiB", setup=_NETWORK, modules=("e1000",)),
    _timed("nvme", "devices", "NVMe read, 4 KiB", setup=_DISK, modules=_NVME),
    _timed("web", "jobs", "web server, a 16 KiB page", setup=_WEB, modules=("e1000",), alone=True),
    _timed("compile", "jobs", "compile job", setup=_ON_DISK, modules=_IN_USE, alone=True),
    *_moving("tcp", "TCP stream", _NETWORK, ("e1000",)),
    *_moving("nvme", "NVMe read", _DISK, _NVME),
    _timed(
        "dm-crypt",
        "devices",
        "dm-crypt write+read, 4 KiB",
        setup=_CRYPT,
        modules=("dm_crypt", "dm_mod", *_NVME),
    ),
    _timed("can", "protocols", "CAN frame through can-bcm", setup=_CAN, modules=("can", "can_bcm")),
    _timed("rds", "protocols", "RDS message, 64 bytes", setup=_RDS, modules=("rds",)),
    _loading("load-small", "vcan"),
    _loading("load-driver", "pcnet32"),
    _loading("load-large", "ext4"),
    Row("module-text", "loading", "text of the drivers, as loaded", KIB, setup=_DRIVERS),
    Row("dense-memory", "caps", "32 MiB of a module's objects", KIB, modules=_CONFINED),
    Row("principals-10", "caps", "a round among 10 principals", modules=_CONFINED),
    Row("principals-10000", "caps", "a round among 10,000", modules=_CONFINED),
    Row("module-bare", "modules", "module, no allocator", KIB, modules=("kbench_bare_255",)),
    Row("module-idle", "modules", "module, kmalloc unused", KIB, modules=("kbench_idle_255",)),
)

# The geometric mean of this group, given only when all of its rows ran.
HEADLINE = Row("mean", "syscalls", "system calls, geometric mean")

_MOVING = frozenset({"pic", "rerand", "rerand-stack", "rerand-retaddr"})
_EVERY_FEATURE = frozenset({"ret2usr", "cfi", "cfi-returns", "slab", "caps", "pks", *_MOVING})


def _alone(feature: str, *needs: str) -> Column:
    features = frozenset({feature, *needs})
    title = f"built with {' and '.join(sorted(features))} alone"
    return Column(f"{feature}-only", title, features=features, fragments=(f"only-{feature}",))


COLUMNS = (
    Column("stock", "no kisolate", flavour="stock"),
    _alone("ret2usr"),
    _alone("slab"),
    _alone("cfi"),
    _alone("cfi-returns", "cfi"),
    _alone("caps", "cfi"),
    _alone("pic"),
    Column(
        "moves-only",
        "built with pic and rerand alone",
        features=frozenset({"pic", "rerand"}),
        fragments=("only-moves",),
    ),
    _alone("rerand", *_MOVING),
    Column("hardened", "every mechanism", features=_EVERY_FEATURE),
    Column(
        "off=slab",
        "hardened, booted with kisolate.off=slab",
        features=_EVERY_FEATURE - {"slab"},
        cmdline="kisolate.off=slab",
    ),
    Column("stock-max", "no kisolate, on -cpu max", "stock", cpu="max", stock="stock-max"),
    Column(
        "pks",
        "hardened, on -cpu max, which has keys; its ratios are against stock-max",
        features=_EVERY_FEATURE,
        cpu="max",
        stock="stock-max",
    ),
    Column(
        "off=pks",
        "the same, booted with kisolate.off=pks",
        features=_EVERY_FEATURE - {"pks"},
        cmdline="kisolate.off=pks",
        cpu="max",
        stock="stock-max",
    ),
    Column("stock-clang", "no kisolate, Clang", "stock", toolchain=CLANG, stock="stock-clang"),
    Column(
        "kcfi",
        "upstream's CFI_CLANG; its ratios are against stock-clang",
        "stock",
        fragments=("kcfi",),
        toolchain=CLANG,
        stock="stock-clang",
    ),
    Column(
        "hardened-clang",
        "every mechanism, Clang; its ratios are against stock-clang",
        features=_EVERY_FEATURE,
        toolchain=CLANG,
        stock="stock-clang",
    ),
    Column(
        "random-kmalloc",
        "upstream's RANDOM_KMALLOC_CACHES",
        "stock",
        fragments=("random-kmalloc",),
        peer=True,
    ),
    Column(
        "hardening", "upstream's hardening.config", "stock", fragments=("hardening",), peer=True
    ),
)
STOCK_OF = {column.name: column.stock for column in COLUMNS}

_KMALLOC = ("kmalloc-constant", "kmalloc-variable", "kmemdup")
_UDP = ("udp", "udp-receive", "udp-round-trip")
_DRIVER_WORK = (*_UDP, "tcp", "nvme", "dm-crypt")
_LOADS = ("load-small", "load-driver", "load-large")
_PACED = tuple(f"{name}-{pace}" for name in ("tcp", "nvme") for pace in _PACES)
_MODULES = ("module-bare", "module-idle")
_TOGETHER = {
    "mean": 1.16,
    "udp": 1.35,
    "tcp": 1.20,
    "compile": 1.01,
    "text": 1.25,
    "build-time": 1.20,
}


def _together(title: str, column: str, stock: str) -> list[Comparison]:
    ratios = [Comparison(title, (row,), column, stock, most) for row, most in _TOGETHER.items()]
    return [*ratios, Comparison(title, ("memory-100",), column, stock, 16 << 10, True)]


COMPARISONS = (
    Comparison("ret2usr against stock", ("mean",), "ret2usr-only", "stock", 1.07),
    Comparison("slab against stock", _KMALLOC, "slab-only", "stock", 1.05),
    Comparison("Memory of a module beyond stock", _MODULES, "slab-only", "stock", 64, True),
    Comparison("cfi's ratio against kCFI's", ("mean",), "cfi-only", "kcfi", 1, relative=True),
    Comparison("Calls and returns against stock", ("mean",), "cfi-returns-only", "stock", 1.14),
    Comparison("Their text against stock", ("functions",), "cfi-returns-only", "stock", 1.18),
    Comparison("Confined UDP", _UDP, "caps-only", "cfi-only", 1.20),
    Comparison("Confined TCP", ("tcp",), "caps-only", "cfi-only", 1.10),
    Comparison("Confined disks", ("nvme", "dm-crypt"), "caps-only", "cfi-only", 1.10),
    Comparison("Confined protocols", ("can", "rds"), "caps-only", "cfi-only", 1.25),
    Comparison("Beside a confined module", ("mean",), "caps-only", "cfi-only", 1.02),
    Comparison("Dense metadata", ("dense-memory",), "caps-only", "cfi-only", 1.30),
    Comparison("Far drivers", _DRIVER_WORK, "pic-only", "stock", 1.02),
    Comparison("Their text", ("module-text",), "pic-only", "stock", 1.05),
    Comparison("Loading them", _LOADS, "pic-only", "stock", 1.2),
    Comparison("A crossing beyond stock", ("crossing",), "moves-only", "stock", 30, True),
    Comparison("With stacks and encryption", ("crossing",), "rerand-only", "stock", 60, True),
    Comparison("Moving drivers", _PACED, "rerand-only", "stock", 1.05),
    Comparison("The mover, in each billion", ("mover",), "rerand-only", "stock", 2e6, True),
    Comparison("A labelled object against kmalloc", ("pd-alloc",), "slab-only", "stock", 1.25),
    Comparison("With every mechanism", ("pd-alloc",), "pks", "stock-max", 1.25),
    Comparison("What keys add to a gate", ("call-in", "call-out"), "pks", "off=pks", 40, True),
    *_together("All together", "hardened", "stock"),
    *_together("All together, with Clang", "hardened-clang", "stock-clang"),
)

# These always come with their guards for each operation.
PROFILES = frozenset({("caps-only", "udp")})
