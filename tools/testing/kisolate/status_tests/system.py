# SPDX-License-Identifier: GPL-2.0
"""A tree with the files of a healthy kernel, for a test to change."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from rig.paths import REPO

KISOLATE = "sys/kernel/security/kisolate"
CHECKS = ("ret2usr", "cfi", "cfi-returns", "caps")
LAYOUTS = ("slab", "pic", "rerand", "rerand-stack", "rerand-retaddr")
FEATURES = CHECKS + LAYOUTS
VERDICTS = ("clean", "violation", "unknown", "absent")
# The program frees nothing, and a sanitizer's status must not pass for a verdict.
ENVIRONMENT = {"ASAN_OPTIONS": "detect_leaks=0:exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}


def make(*arguments: str, directory: Path = REPO / "tools/kisolate") -> None:
    command = ["make", "-s", "-C", str(directory), *arguments]
    subprocess.run(command, env={"PATH": os.environ["PATH"]}, check=True)


def states(holder: dict[str, Any]) -> dict[str, str]:
    return {name: feature["state"] for name, feature in holder["features"].items()}


class System:
    def __init__(self, program: Path, root: Path) -> None:
        self.program = program
        self.root = root
        self.user: int | None = None
        self.set("features", "".join(f"{name} on\n" for name in FEATURES) + "pks off (not built)\n")
        self.set("policy", "oops\n")
        self.set("violations", "ret2usr 0\nwrite 0\n")
        self.set("recent", "")
        self.set("sites", "")
        self.write("sys/kernel/security/lsm", "capability")
        self.write("proc/filesystems", "nodev\tsysfs\nnodev\tsecurityfs\n")
        self.write("proc/cmdline", "quiet\n")
        self.write("proc/modules", "")
        self.log()
        self.load("e1000")

    def write(self, name: str, content: str | bytes) -> None:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.fsencode(content))

    def set(self, name: str, content: str | bytes) -> None:
        self.write(f"{KISOLATE}/{name}", content)

    def path(self, name: str) -> Path:
        return self.root / KISOLATE / name

    def replace(self, name: str, old: str, new: str) -> None:
        self.set(name, self.path(name).read_text().replace(old, new))

    def log(self, *messages: str, first: int = 0, priority: int = 5) -> None:
        lines = [f"6,{first},0,-;Linux version 6.12\n SUBSYSTEM=a;b\n"]
        for number, message in enumerate(messages, first + 1):
            lines.append(f"{priority},{number},7,-;kisolate: {message}\n")
        self.write("dev/kmsg", "".join(lines))

    def list_module(self, name: str, state: str = "Live") -> None:
        with (self.root / "proc/modules").open("a") as modules:
            modules.write(f"{name} 4096 0 - {state} 0x0000000000000000\n")

    def load(self, name: str, features: tuple[str, ...] = FEATURES) -> None:
        self.list_module(name)
        self.set(f"domains/{name}/features", "".join(f"{feature}\n" for feature in features))
        self.set(f"domains/{name}/violations", "0\n")

    def drop_root(self) -> None:
        """Root reads any file. The other user may not get through the directories above."""
        if os.geteuid() == 0:
            self.root.chmod(0o755)
            shutil.copy(self.program, self.root / "program")
            self.program, self.user = Path("program"), 65534

    def run(self, *arguments: str, stdout: Any = subprocess.PIPE) -> tuple[int, str, str]:
        result = subprocess.run(
            [os.path.join(".", self.program), "--root=.", *arguments],
            cwd=self.root,
            env=ENVIRONMENT,
            user=self.user,
            stdout=stdout,
            stderr=subprocess.PIPE,
        )
        output = result.stdout or b""
        assert re.fullmatch(rb"[ -~\n]*", output + result.stderr)
        return result.returncode, output.decode(), result.stderr.decode()

    def json(self, verdict: str = "clean") -> Any:
        status, output, errors = self.run("--json")
        assert (status, errors) == (VERDICTS.index(verdict), ""), output
        report = json.loads(output)
        assert report["verdict"] == verdict
        return report

    def text(self, verdict: str = "clean") -> str:
        status, output, errors = self.run()
        assert (status, errors) == (VERDICTS.index(verdict), ""), output
        return output

    def module(self, name: str = "e1000", verdict: str = "clean") -> Any:
        return self.json(verdict)["modules"][name]
