# SPDX-License-Identifier: GPL-2.0
"""Chooses and builds the kernel's own selftests for what configs/full.config has."""

import functools
import shutil
from pathlib import Path

from .files import read_or_empty, remove_tree, write_if_changed
from .locks import locked
from .paths import tree_cache
from .process import build_environment, host_cpus, run
from .source import origin, prepare_source

SELFTESTS = Path("tools/testing/selftests")
_X86_BOTH = """single_step_syscall syscall_nt test_mremap_vdso
    check_initial_reg_state test_vsyscall mov_ss_trap sigtrap_loop syscall_arg_fault
    sigaltstack nx_stack ptrace_syscall"""
_X86_32 = "sysret_ss_attrs test_syscall_vdso unwind_vdso vdso_restorer"
_X86_64 = "fsgsbase sysret_rip syscall_numbering corrupt_xstate_header"

# By directory. Documentation/kisolate/testing.rst says what is left out, and why.
_PROGRAMS = {
    "breakpoints": "breakpoint_test",
    "cgroup": "test_kmem",
    "clone3": "clone3 clone3_clear_sighand clone3_set_tid",
    "core": "close_range_test unshare_test",
    "cpu-hotplug": "cpu-on-off-test.sh",
    "efivarfs": "efivarfs.sh",
    "exec": """execveat non-regular recursion-depth null-argv load_address.0x1000
        load_address.static.0x1000""",
    "filelock": "ofdlocks",
    "futex/functional": """futex_wait_timeout futex_wait_wouldblock futex_requeue_pi
        futex_requeue_pi_signal_restart futex_requeue_pi_mismatched_ops futex_wait
        futex_wait_uninitialized_heap futex_wait_private_mapped_file futex_requeue futex_waitv""",
    "livepatch": """test-livepatch.sh test-callbacks.sh test-shadow-vars.sh test-state.sh
        test-ftrace.sh test-sysfs.sh test-syscall.sh""",
    "memfd": "memfd_test",
    "mincore": "mincore_selftest",
    "mm": """cow madv_populate map_fixed_noreplace map_populate mlock2-tests mrelease_test
        mremap_dontunmap mseal_test mdwe_test""",
    "net": """socket reuseaddr_conflict bind_timewait sk_so_peek_off so_netns_cookie
        ip_local_port_range""",
    "net/af_unix": "msg_oob scm_pidfd scm_rights unix_connect",
    "perf_events": "sigtrap_threads remove_on_exec watermark_signal",
    "pidfd": "pidfd_open_test pidfd_wait pidfd_fdinfo_test",
    "proc": """fd-001-lookup fd-002-posix-eq fd-003-kthread proc-2-is-kthread proc-loadavg-001
        proc-empty-vm proc-pid-vm proc-self-map-files-001 proc-self-map-files-002
        proc-self-isnt-kthread proc-self-syscall proc-self-wchan proc-subset-pid proc-tid0
        proc-uptime-001 read self setns-dcache thread-self proc-multiple-procfs
        proc-fsconfig-hidepid""",
    "ptrace": "get_syscall_info peeksiginfo get_set_sud",
    "ring-buffer": "map_test",
    "sigaltstack": "sas",
    "size": "get_size",
    "splice": "default_file_splice_read.sh",
    "syscall_user_dispatch": "sud_test",
    "timens": "timens timer clock_nanosleep procfs exec futex vfork_exec",
    "timers": "posix_timers nanosleep set-tai set-tz",
    "tmpfs": "bug-link-o-tmpfile",
    "vDSO": """vdso_test_gettimeofday vdso_test_getcpu vdso_test_abi vdso_test_clock_getres
        vdso_test_correctness vdso_standalone_test_x86""",
    "x86": " ".join(
        f"{name}_{bits}"
        for bits, own in ((32, _X86_32), (64, _X86_64))
        for name in f"{_X86_BOTH} {own}".split()
    ),
}
# What those need beside them.
_COMPANIONS = {
    "efivarfs": "open-unlink create-read",
    "exec": "execveat.symlink execveat.denatured script Makefile",
    "livepatch": "functions.sh test_klp-call_getpid",
    "splice": "default_file_splice_read",
}
# The tests include headers from these.
_BORROWED = ("arch", "include", "mm", "scripts", "tools/arch", "tools/include", "tools/scripts")


def programs() -> list[str]:
    """Each as "directory/name"."""
    return [f"{where}/{name}" for where, names in _PROGRAMS.items() for name in names.split()]


def _make(title: str, directory: Path, *arguments: str | Path) -> None:
    command = ["make", f"-j{host_cpus()}", "-C", directory, *arguments]
    run(title, command, env=build_environment())


def _stage(source: Path, stage: Path) -> None:
    """A skeleton of the tree, since some makefiles write beside their sources."""
    stamp = stage / ".source-origin"
    if read_or_empty(stamp) == origin():
        return
    remove_tree(stage)
    shutil.copytree(source / SELFTESTS, stage / SELFTESTS, symlinks=True)
    for name in _BORROWED:
        (stage / name).symlink_to(source / name)
    _make("export the kernel's headers", source, f"O={stage / 'headers'}", "headers")
    (stage / "usr").symlink_to("headers/usr")
    write_if_changed(stamp, origin().encode())


@functools.cache
def build() -> dict[str, Path]:
    """The files that the guest needs, by "directory/name". Both kernels get the same ones."""
    source, stage = prepare_source(overlaid=False), tree_cache() / "guest/kernel-selftests"
    files: dict[str, Path] = {}
    with locked(stage):
        _stage(source, stage)
        for where, names in _PROGRAMS.items():
            directory = stage / SELFTESTS / where
            paths = [directory / name for name in f"{names} {_COMPANIONS.get(where, '')}".split()]
            options = (
                "CC=gcc -s",
                f"OUTPUT={directory}",
                f"KHDR_INCLUDES=-isystem {stage}/usr/include",
            )
            _make(f"build the selftests of {where}", directory, *options, *paths)
            files |= {f"{where}/{path.name}": path for path in paths}
    return files
