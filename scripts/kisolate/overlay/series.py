# SPDX-License-Identifier: GPL-2.0
"""The edit, refresh and check-patches commands."""

import difflib
import json
import os
import re
import shlex
import tempfile
from pathlib import Path

from . import patchfile, record, scratch, source
from .content import digest, encode, split_lines
from .errors import OverlayError, refuse_if_any
from .git import git
from .patchfile import Patch

_NAME_LENGTH = 52


def edit(root: Path, repo: Path, kernel: Path | None, paths: list[str]) -> None:
    patches = source.load_patches(root)
    if scratch.is_scratch(repo):
        if kernel and kernel != scratch.kernel_of(repo):
            raise OverlayError(f"{repo} was made from {scratch.kernel_of(repo)}, not {kernel}")
        _check_not_stale(root, repo)
    elif repo.exists() and (not repo.is_dir() or any(repo.iterdir())):
        raise OverlayError(
            f"{repo} is not empty; name a new directory for the scratch repository "
            "(the kernel tree goes after --kernel)"
        )
    else:
        scratch.create(repo, kernel or _managed_kernel(), patches)
        _remember_patches(root, repo)
    if paths:
        scratch.add_files(repo, [os.path.normpath(path) for path in paths], patches)
    quoted = shlex.quote(str(repo))
    print(f"{repo} has one commit a patch: commit, amend or rebase there.")
    print(f"  Add a kernel file:  python3 -m overlay edit {quoted} --add PATH")
    print(f"  Write patches/:     python3 -m overlay refresh {quoted}")


def refresh(root: Path, repo: Path, *, force: bool) -> None:
    if not scratch.is_scratch(repo):
        raise OverlayError(f'{repo} is not a scratch repository made by "edit"')
    scratch.check_exportable(repo)
    refuse_if_any(
        git(repo, "status", "--porcelain").splitlines(),
        f"{repo} has uncommitted changes; commit or drop them first",
    )
    if not force:
        _check_not_stale(root, repo)
    old = source.read_patch_texts(root)
    patches = _export(repo, old)
    _check_messages(patches)
    _check_new_files(repo, patches)
    directory = root / "patches"
    directory.mkdir(exist_ok=True)
    changed = [patch for patch in patches if patch.text != old.get(patch.name)]
    for patch in changed:
        draft = directory / ".refresh.tmp"
        draft.write_bytes(encode(patch.text))
        draft.replace(directory / patch.name)
        print(f"Wrote patches/{patch.name}")
    for name in sorted(old.keys() - {patch.name for patch in patches}):
        (directory / name).unlink()
        print(f"Removed patches/{name}")
    _remember_patches(root, repo)
    print(_statistics(patches))


def check(root: Path, kernel: Path, *, allow_offsets: bool) -> None:
    patches = source.load_patches(root)
    _check_messages(patches)
    with tempfile.TemporaryDirectory(prefix="kisolate-patches-") as directory:
        scratch.create(Path(directory), kernel, patches)
        exported = _export(Path(directory), {patch.name: patch.text for patch in patches})
    problems = []
    for ours, theirs in zip(patches, exported, strict=True):
        texts = [_without_positions(p.text) if allow_offsets else p.text for p in (ours, theirs)]
        if ours.name != theirs.name:
            problems.append(f"{ours.name} should be named {theirs.name}")
        if texts[0] != texts[1]:
            old, new = map(split_lines, texts)
            problems.append("".join(difflib.unified_diff(old, new, ours.name, "exported", n=0)))
    refuse_if_any(problems, 'these patches differ from their export; run "edit", then "refresh"')
    print(_statistics(patches))


def _managed_kernel() -> Path:
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    kernel = Path(cache, "kisolate/src/stock").resolve()
    if not kernel.is_dir():
        raise OverlayError(f"{kernel} is not unpacked yet; name a kernel tree with --kernel")
    return kernel


def _export(repo: Path, old_texts: dict[str, str]) -> list[Patch]:
    # A patch keeps its name for as long as it keeps its subject.
    stems = {text.partition("\n")[0]: name[len("NNNN-") :] for name, text in old_texts.items()}
    patches = []
    for number, commit in enumerate(scratch.commits(repo)[1:], 1):
        title, _, message = scratch.message_of(repo, commit).partition("\n\n")
        subject = " ".join(title.split())
        if re.match(r"(fixup|squash|amend)! ", subject):
            raise OverlayError(f'"{subject}" is pending; run "git rebase -i --autosquash --root"')
        if "---" in message.split("\n"):
            raise OverlayError(f'the message of "{subject}" has a "---" line, which would end it')
        diff = git(repo, "diff-tree", "--patch", "--no-commit-id", "--no-renames", commit)
        # Blob ids change with every edit anywhere in the file, and every 6.12.y release.
        diff = "".join(line for line in split_lines(diff) if not line.startswith("index "))
        stem = stems.get(f"Subject: {subject}") or f"{_slug(subject)}.patch"
        text = patchfile.render(subject, message.strip("\n"), diff)
        patches.append(patchfile.parse(f"{number:04}-{stem}", text))
    return patches


def _slug(subject: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", subject.lower())[:_NAME_LENGTH].strip("-") or "hook"


def _without_positions(text: str) -> str:
    return re.sub(r"(?m)^@@ .*", "@@", text)


def _check_messages(patches: list[Patch]) -> None:
    refuse_if_any(
        [patch.name for patch in patches if not patch.message.strip()],
        "every patch needs a message below its subject that says why; these have none",
    )


def _check_new_files(repo: Path, patches: list[Patch]) -> None:
    kernel = scratch.kernel_of(repo)
    installed = record.load(kernel) or record.Record()
    created = [diff.path for patch in patches for diff in patch.diffs if diff.new_file_mode]
    refuse_if_any(
        [path for path in created if (kernel / path).exists() and path not in installed.files],
        'these kernel files were committed as new; bring them in with "edit DIR --add PATH"',
    )


def _fingerprint(root: Path) -> str:
    return digest(json.dumps(source.read_patch_texts(root)).encode())


def _remember_patches(root: Path, repo: Path) -> None:
    git(repo, "config", "kisolate.patches", _fingerprint(root))


def _check_not_stale(root: Path, repo: Path) -> None:
    if scratch.setting(repo, "patches") != _fingerprint(root):
        raise OverlayError(
            f"patches/ has changed since {repo} was made; start a new scratch repository, "
            'or overwrite those changes with "refresh --force"'
        )


def _statistics(patches: list[Patch]) -> str:
    diffs = [diff for patch in patches for diff in patch.diffs]
    created = {diff.path for diff in diffs if diff.new_file_mode}
    upstream = [diff for diff in diffs if diff.path not in created]
    marks = [line[0] for diff in upstream for hunk in diff.change.hunks for line in hunk.lines]
    added, removed = marks.count("+"), marks.count("-")
    return (
        f"patches: {len(patches)}, upstream files: {len({diff.path for diff in upstream})}, "
        f"upstream lines touched: {added + removed} (+{added} -{removed})"
    )
