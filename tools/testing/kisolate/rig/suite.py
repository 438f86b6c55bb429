# SPDX-License-Identifier: GPL-2.0
"""Runs named steps to the end, whatever fails, and counts them."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from .boots import Boot
from .errors import RigError
from .guest import abandon_guests, run_guest
from .initramfs import Initramfs
from .kernel import Kernel
from .payload import TOOLS, full_guest
from .process import duration, host_cpus

_MOST_GUESTS = 4


class Tally:
    def __init__(self) -> None:
        self.passed = 0
        self.failures: list[str] = []
        self._lock = threading.Lock()

    def step(self, title: str, action: Callable[[], object]) -> bool:
        """Run @action, which fails by raising RigError."""
        started = time.monotonic()
        try:
            action()
        except RigError as error:
            with self._lock:
                self.failures.append(title)
                print(f"FAIL  {title}\n{error}", flush=True)
            return False
        with self._lock:
            self.passed += 1
            print(f"ok    {title} ({duration(time.monotonic() - started)})", flush=True)
        return True

    def finish(self) -> int:
        """Print the closing line and return the exit status; an empty run is no pass."""
        for title in self.failures:
            print(f"failed: {title}")
        print(f"{self.passed} passed, {len(self.failures)} failed", flush=True)
        return 0 if self.passed and not self.failures else 1


def run_boot(root: Initramfs, boot: Boot, echo: bool = False) -> None:
    root = root.copy()
    for tool in boot.tools:
        TOOLS[tool](root)
    if boot.kexec:
        root.add_file("/boot/bzImage", root.kernel.image)
    run_guest(root, boot.script(), boot.machine, boot.expect, name=boot.name, echo=echo).check()


def run_boots(tally: Tally, kernel: Kernel, boots: Sequence[Boot], echo: bool = False) -> None:
    if not boots:
        raise RigError(f"no boot applies to {kernel.name}")
    roots: list[Initramfs] = []
    if not tally.step(f"{kernel.name}: guest programs", lambda: roots.append(full_guest(kernel))):
        return

    def one(boot: Boot) -> None:
        tally.step(f"{kernel.name}: boot {boot.name}", partial(run_boot, roots[0], boot, echo))

    # A guest mostly keeps one host CPU busy.
    with ThreadPoolExecutor(1 if echo else min(host_cpus(), _MOST_GUESTS)) as pool:
        try:
            list(pool.map(one, boots))
        except BaseException:
            abandon_guests.set()
            raise
