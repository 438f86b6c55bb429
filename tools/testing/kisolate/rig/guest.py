# SPDX-License-Identifier: GPL-2.0
"""The one guest runner."""

import functools
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .audio import judge_recordings
from .errors import RigError
from .files import read_or_empty, write_if_changed
from .initramfs import Initramfs
from .kernel import Kernel
from .locks import locked, unlock_kernels
from .paths import cache_dir, log_file
from .process import PROGRESS_SECONDS, duration, say, tool_environment
from .qemu import Machine, command_line, escaped
from .verdict import FINISHED, Expect, Problem, judge

_POLL_SECONDS = 0.1
_PROBE = Machine(timeout=45)
_DEFAULT_MACHINE = Machine()
_CLEAN_RUN = Expect()
_PROBLEMS_SHOWN = 6

# Signals reach the main thread only; this ends the guests of the others.
abandon_guests = threading.Event()


@dataclass(frozen=True)
class Outcome:
    """@console is what the kernel logged, @output what the script printed."""

    name: str
    console: str
    output: str
    problems: list[Problem]
    logs: tuple[Path, Path]

    def check(self) -> "Outcome":
        """Raise RigError, with the lines that matter, unless the guest passed."""
        if not self.problems:
            return self
        lines = [f"{self.name} failed:"]
        for number, problem in enumerate(self.problems):
            lines.append(f"  {problem.summary}")
            if number < _PROBLEMS_SHOWN:
                lines += (f"    | {line}" for line in problem.context)
        raise RigError(
            "\n".join([*lines, f"  Console: {self.logs[0]}", f"  Output: {self.logs[1]}"])
        )


def _read(log: Path) -> str:
    return log.read_bytes().decode(errors="replace").replace("\r", "")


class _Watcher:
    """Follows a running QEMU: shows progress, and wakes the guest when it suspends."""

    def __init__(self, name: str, output: Path, monitor: Path, echo: bool) -> None:
        self._name, self._output, self._monitor, self._echo = name, output, monitor, echo
        self._started = self._last_shown = time.monotonic()
        self._lines_shown = 0
        self._wakeups = 0

    def _show(self) -> None:
        now = time.monotonic()
        if self._echo:
            lines = FINISHED.sub("", _read(self._output)).split("\n")[:-1]
            for line in lines[self._lines_shown :]:
                print(line, flush=True)
                self._last_shown = now
            self._lines_shown = len(lines)
        if now - self._last_shown > PROGRESS_SECONDS:
            latest = _read(self._output).rstrip().rpartition("\n")[2]
            say(f"{self._name}: {duration(now - self._started)} {latest[:70]}")
            self._last_shown = now

    def wait(self, qemu: subprocess.Popen[bytes], timeout: int) -> bool:
        """Return whether QEMU ended in time."""
        _tell(qemu, "qmp_capabilities")
        while qemu.poll() is None and time.monotonic() - self._started < timeout:
            if abandon_guests.wait(_POLL_SECONDS):
                raise KeyboardInterrupt
            if _read(self._monitor).count('"SUSPEND"') > self._wakeups:
                self._wakeups += 1
                _tell(qemu, "system_wakeup")
            self._show()
        ended = qemu.poll() is not None
        self._show()
        return ended


def _tell(qemu: subprocess.Popen[bytes], command: str) -> None:
    assert qemu.stdin
    try:
        qemu.stdin.write(f'{{"execute": "{command}"}}\n'.encode())
    except BrokenPipeError:
        return  # QEMU has gone, and its exit status says why.


def run_qemu(
    name: str,
    command_in: Callable[[Path], list[str]],
    machine: Machine,
    expect: Expect,
    echo: bool = False,
) -> Outcome:
    """@command_in gives the command line of @machine, with its files in a scratch directory."""
    logs = console, output = log_file(f"{name}.console"), log_file(f"{name}.output")
    with tempfile.TemporaryDirectory(prefix="kisolate-") as scratch, locked(console):
        monitor, errors = Path(scratch, "qmp"), Path(scratch, "errors")
        command = [*command_in(Path(scratch)), "-qmp", "stdio"]
        # The script has its own port, so that kernel messages cannot split its lines.
        for port, log in enumerate(logs):
            log.write_bytes(b"")
            command += ["-chardev", f"file,id=log{port},append=on,path={escaped(log)}"]
            command += ["-serial", f"chardev:log{port}"]
        watcher = _Watcher(name, output, monitor, echo)
        for _ in range(2 if machine.hibernates else 1):
            with monitor.open("ab") as stdout, errors.open("wb") as stderr:
                qemu = subprocess.Popen(
                    command, bufsize=0, stdin=subprocess.PIPE, stdout=stdout, stderr=stderr
                )
            with qemu:
                try:
                    ended = watcher.wait(qemu, machine.timeout)
                finally:
                    qemu.kill()
            if qemu.returncode:
                break
        console_text, output_text = _read(console), _read(output)
        problems = judge(console_text, output_text, expect)
        if machine.sound:
            problems += judge_recordings(Path(scratch), output_text)
        if not ended:
            problems.insert(0, Problem(f"the guest hung: no end after {machine.timeout} s"))
        elif qemu.returncode:
            context = tuple(_read(errors).splitlines()[-10:])
            problems.insert(0, Problem(f"QEMU failed (status {qemu.returncode})", context))
    return Outcome(name, console_text, FINISHED.sub("", output_text), problems, logs)


def _boot(
    root: Initramfs, script: str, machine: Machine, expect: Expect, name: str, echo: bool, kvm: bool
) -> Outcome:
    root = root.copy()
    root.add_bytes("/script", script.encode())

    def command_in(scratch: Path) -> list[str]:
        initrd = scratch / "initrd"
        initrd.write_bytes(root.archive())
        return command_line(machine, kvm, root.kernel.image, initrd)

    return run_qemu(f"{root.kernel.name} {name}", command_in, machine, expect, echo)


@functools.cache
def kvm_works(kernel: Kernel) -> bool:
    """A /dev/kvm may open and still not run guests, so boot one, once for each host boot."""
    if choice := os.environ.get("KISOLATE_ACCEL"):
        if choice not in ("kvm", "tcg"):
            raise RigError(f"KISOLATE_ACCEL must be kvm or tcg, not {choice!r}")
        return choice == "kvm"
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return False
    host_boot = read_or_empty(Path("/proc/sys/kernel/random/boot_id")).strip()
    answer = cache_dir() / "accelerator"
    with locked(answer):
        if read_or_empty(answer) not in (f"{host_boot} kvm", f"{host_boot} tcg"):
            say("trying whether KVM runs guests here")
            root = Initramfs(kernel)
            for accelerator in ("kvm", "tcg"):
                kvm = accelerator == "kvm"
                if not _boot(root, "true", _PROBE, _CLEAN_RUN, "probe", False, kvm).problems:
                    write_if_changed(answer, f"{host_boot} {accelerator}".encode())
                    say("using KVM" if kvm else "it does not: using emulation")
                    break
        return read_or_empty(answer) == f"{host_boot} kvm"


def run_guest(
    root: Initramfs,
    script: str,
    machine: Machine = _DEFAULT_MACHINE,
    expect: Expect = _CLEAN_RUN,
    *,
    name: str = "exec",
    echo: bool = False,
) -> Outcome:
    """Boot, run @script in busybox sh and shut down. @echo prints its output as it comes."""
    kvm = not (machine.icount or machine.emulated) and kvm_works(root.kernel)
    return _boot(root, script, machine, expect, name, echo, kvm)


def run_shell(root: Initramfs, machine: Machine) -> int:
    """Give the terminal to a root shell in the guest; return QEMU's status."""
    with tempfile.TemporaryDirectory(prefix="kisolate-") as scratch:
        initrd, image = Path(scratch, "initrd"), Path(scratch, "bzImage")
        initrd.write_bytes(root.archive())
        image.write_bytes(root.kernel.image.read_bytes())
        command = command_line(machine, kvm_works(root.kernel), image, initrd)
        unlock_kernels()
        return subprocess.call([*command, "-serial", "mon:stdio"], env=tool_environment())
