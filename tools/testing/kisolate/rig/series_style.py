# SPDX-License-Identifier: GPL-2.0
"""checkpatch on exported patches, with the waivers of "make check"; kernel-doc on hooked files."""

import re
import subprocess
from collections import Counter
from pathlib import Path

from .errors import RigError
from .lint import CHECKPATCH_OPTIONS, WAIVER, is_cpp
from .paths import REPO
from .process import build_environment, run

_FINDING = re.compile(r"(.*?):\d*: (?:ERROR|WARNING|CHECK):(\w+): ")
# It asks about MAINTAINERS for every new file. A test shows that our entry covers them.
_OPTIONS = (*CHECKPATCH_OPTIONS, "--showfile", "--no-signoff", "--ignore=FILE_PATH_CHANGES")


def _waived(name: str) -> set[str]:
    texts = [(REPO / name).read_text(errors="replace")] if (REPO / name).is_file() else []
    hooks = (path.read_text(errors="replace") for path in REPO.glob("patches/*.patch"))
    texts += [text for text in hooks if f"\n+++ b/{name}\n" in text]
    return {kind for text in texts for kinds in WAIVER.findall(text) for kind in kinds.split(",")}


def _counts(line: str) -> bool:
    finding = _FINDING.match(line)
    return not finding or not (is_cpp(Path(finding[1])) or finding[2] in _waived(finding[1]))


def check(kernel: Path, patches: list[Path]) -> None:
    result = subprocess.run(
        ["perl", str(kernel / "scripts/checkpatch.pl"), *_OPTIONS, *patches],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        env=build_environment() | {"GIT_DIR": "/nonexistent"},
        cwd=kernel,
        check=False,
    )
    lines = list(filter(None, result.stdout.splitlines()))
    findings = list(filter(_counts, lines))
    if findings or (result.returncode and not lines):
        raise RigError("\n".join([f"checkpatch failed (status {result.returncode}):", *findings]))


def kernel_doc_findings(tree: Path, names: list[str]) -> Counter[str]:
    """Without line numbers, which a patch moves."""
    command = ["perl", "scripts/kernel-doc", "-none", "-Wall", *names]
    output = run("kernel-doc on hooked files", command, env=build_environment(), cwd=tree)
    return Counter(re.findall(r"(?m)^.*\b(?:warning|error): .*", re.sub(r":\d+:", ":", output)))
