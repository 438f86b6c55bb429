# SPDX-License-Identifier: GPL-2.0
"""What the parity shards run: stress-ng, and the kernel's own selftests."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from . import kselftests
from .initramfs import Initramfs, build_external_modules
from .parity_rules import Counts, Job
from .payload import TOOLS, add_host_program
from .process import run
from .qemu import Machine
from .source import prepare_source

# A real CPU may lack protection keys, or need a mitigation that keeps modules from moving.
# Some jobs change the console's level. QEMU translates moved code anew, which at the default
# period leaves a busy host no time for the jobs.
_MACHINE = Machine(
    cpu="max",
    emulated=True,
    devices=True,
    memory_mib=1536,
    cmdline="ignore_loglevel kisolate.period_ms=100",
    timeout=3000,
)


@dataclass(frozen=True)
class Suite:
    """@set_up is a command of guest/parity.sh, and @least must pass on each kernel."""

    name: str
    jobs: Callable[[], list[Job]]
    install: Callable[[Initramfs], None]
    least: Counts
    set_up: str = ""
    machine: Machine = _MACHINE


def _with_parameters(parameters: str) -> Machine:
    return replace(_MACHINE, cmdline=f"{_MACHINE.cmdline} {parameters}")


def _sources(directory: str) -> Path:
    return prepare_source(overlaid=False) / kselftests.SELFTESTS / directory


_OPERATIONS = 4
# Some stressors overrun their count. One that is ended before its first operation has not passed.
_SECONDS = 5
_PATIENT_SECONDS = 60
_UNCOUNTED = {"binderfs"}
_REFUSE_ROOT = {"bad-ioctl", "exec", "spawn", "sysinval"}
# The defaults are for real machines: the disk has 64 MiB.
_SIZES = """
    bsearch-size=1024 chdir-dirs=64 clone-max=8 copy-file-bytes=128M dir-dirs=64
    exec-max=4 fallocate-bytes=1M fiemap-bytes=2M hdd-bytes=1M heapsort-size=1024 hsearch-size=1024
    iomix-bytes=1M judy-size=1024 list-size=1024 loadavg-max=8 lsearch-size=1024 matrix-size=16
    matrix-3d-size=16 memfd-bytes=1M memfd-fds=8 memrate-bytes=1M mergesort-size=1024 mmap-bytes=1M
    mremap-bytes=1M msync-bytes=1M open-max=64 pagemove-bytes=256K pthread-max=8 pty-max=8
    qsort-size=1024 radixsort-size=1024 randlist-items=1024 readahead-bytes=1M revio-bytes=1M
    ring-pipe-num=8 seek-size=1M sendfile-size=64K shellsort-size=1024 shm-bytes=1M shm-objs=2
    skiplist-size=1024 sleep-max=8 sparsematrix-items=100 stream-l3-size=256K sync-file-bytes=1M
    tree-size=1024 tsearch-size=1024 vm-bytes=1M vm-rw-bytes=1M zombie-max=8
"""


def _stressor(name: str) -> Job:
    options = [f"{name}=1", "verify", "pathological", "metrics-brief", "temp-path=/mnt"]
    options += [] if name in _UNCOUNTED else [f"{name}-ops={_OPERATIONS}"]
    options += [size for size in _SIZES.split() if size.rpartition("-")[0] == name]

    def command(seconds: int) -> str:
        line = f"/usr/bin/stress-ng --timeout={seconds} --{' --'.join(options)}"
        return f"su nobody -c '{line}'" if name in _REFUSE_ROOT else line

    return Job(name, command(_SECONDS), patient=command(_PATIENT_SECONDS))


def _stressors() -> list[Job]:
    names = run("list the stressors", ["stress-ng", "--stressors"]).split()
    return [_stressor(name) for name in names]


# The scripts need more than busybox has.
_GNU_PROGRAMS = (
    *("/bin/bash", "/bin/date", "/bin/mktemp", "/bin/stat", "/sbin/insmod", "/sbin/modinfo"),
    *("/sbin/sysctl", "/usr/bin/chattr", "/usr/bin/comm", "/usr/bin/getconf"),
)
_LIBRARIES = (
    *(f"/lib/x86_64-linux-gnu/lib{name}" for name in ("m.so.6", "cap.so.2", "gcc_s.so.1")),
    *(f"/lib32/lib{name}" for name in ("c.so.6", "m.so.6", "gcc_s.so.1")),
    "/lib/ld-linux.so.2",
)
# They run from ext4.
_SELFTESTS_SET_UP = """
    modprobe efivarfs; mount -t efivarfs none /sys/firmware/efi/efivars
    adapt_livepatch_tests /selftests/livepatch
    mkdir /selftests/exec/subdir; ln -sf execveat /selftests/exec/execveat.symlink
    cp -a /selftests /mnt; sync; echo 3 >/proc/sys/vm/drop_caches
"""


def _add_gnu_programs(root: Initramfs) -> None:
    for program in _GNU_PROGRAMS:
        add_host_program(program, root)


def _selftests() -> list[Job]:
    def job(path: str) -> Job:
        directory, _, name = path.rpartition("/")
        return Job(path, f"sh -c 'cd /mnt/selftests/{directory} && KDIR=/ exec ./{name}'")

    return [job(path) for path in kselftests.programs()]


def _install_selftests(root: Initramfs) -> None:
    _add_gnu_programs(root)
    for library in _LIBRARIES:
        root.add_file(library, Path(library))
    for name, path in kselftests.build().items():
        root.add_file(f"/selftests/{name}", path)
    modules = build_external_modules(root.kernel, _sources("livepatch/test_modules"))
    for name, module in modules.items():
        root.add_bytes(f"/selftests/livepatch/test_modules/{name}", module)


def _crash_types() -> list[Job]:
    """tests.txt comments out those that are meant to end the system."""
    names = re.findall(r"^\w+", _sources("lkdtm/tests.txt").read_text(), re.MULTILINE)
    command = "bash -c 'cd /lkdtm; dmesg -c >/dev/null; . ./run.sh'"
    # The last calls into the middle of a function.
    forged_calls = ("CFI_", "EXEC_", "UNSET_SMEP")
    return [Job(name, f"{command} {name}", name.startswith(forged_calls)) for name in names]


def _install_lkdtm(root: Initramfs) -> None:
    _add_gnu_programs(root)
    root.add_tree("/lkdtm", _sources("lkdtm"))


def _ftrace_tests() -> list[Job]:
    tests = _sources("ftrace/test.d")
    command = "sh /guest/ftrace/ftracetest -K /guest/ftrace/test.d"
    names = sorted(str(path.relative_to(tests)) for path in tests.rglob("*.tc"))
    return [Job(name, f"{command}/{name}") for name in names]


def _kunit() -> list[Job]:
    results = "/sys/kernel/debug/kunit/*/results"
    return [Job("suites", f"sh -c '/guest/stress.sh kunit_suites >/dev/null; cat {results}'")]


STRESS_NG = Suite(
    "stress-ng", _stressors, TOOLS["stress-ng"], Counts(235, 0, 50), "chmod 1777 /mnt"
)
SELFTESTS = Suite(
    "selftests",
    _selftests,
    _install_selftests,
    Counts(115, 580),
    _SELFTESTS_SET_UP,
    replace(_MACHINE, ovmf=True),
)
LKDTM = Suite(
    "lkdtm",
    _crash_types,
    _install_lkdtm,
    Counts(50),
    "modprobe lkdtm",
    # In place of the options that its tests ask for.
    _with_parameters("slub_debug=FZ init_on_alloc=1 init_on_free=1"),
)
FTRACE = Suite("ftrace", _ftrace_tests, TOOLS["ftracetest"], Counts(68, 78), "adapt_ftracetest")
KUNIT = Suite(
    "kunit",
    _kunit,
    lambda _: None,
    Counts(1, 200),
    machine=_with_parameters("kunit.enable=1 kunit.filter_glob=none"),
)
