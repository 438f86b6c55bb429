# SPDX-License-Identifier: GPL-2.0
"""The scratch repository: a root commit of kernel files, then one commit a patch."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

from . import hunks, litter, stock
from . import tree as kernel_tree
from .content import File, encode
from .errors import OverlayError
from .git import git
from .patchfile import Patch


def create(repo: Path, kernel: Path, patches: list[Patch]) -> None:
    diffs = [diff for patch in patches for diff in patch.diffs]
    created = {diff.path for diff in diffs if diff.new_file_mode is not None}
    files = _stock_files(kernel, {diff.path for diff in diffs} - created, patches)
    commits = [("Kernel files, unpatched", dict(files))]
    for patch in patches:
        for diff in patch.diffs:
            old = files.get(diff.path) or File(b"", diff.new_file_mode or 0o644)
            try:
                files[diff.path] = File(hunks.apply(old.data, [diff.change])[0], old.mode)
            except hunks.ConflictError as error:
                raise OverlayError(f"{kernel / diff.path}: {error}") from error
        changed = {diff.path: files[diff.path] for diff in patch.diffs}
        commits.append((f"{patch.subject}\n\n{patch.message}", changed))

    repo.mkdir(parents=True, exist_ok=True)
    git(repo, "init", "--quiet", "--template=", "--initial-branch=patches")
    (repo / ".git/info").mkdir()
    (repo / ".git/info/exclude").write_text("\n".join(litter.EDITOR_FILES) + "\n")
    # Authors are not exported. Messages may have lines that start with #include.
    git(repo, "config", "user.name", "kisolate")
    git(repo, "config", "user.email", "kisolate@localhost")
    git(repo, "config", "core.commentChar", ";")
    git(repo, "config", "commit.gpgSign", "false")
    git(repo, "config", "kisolate.kernel", str(kernel))
    for message, changed in commits:
        _stage(repo, changed)
        git(repo, "commit", "--quiet", "--allow-empty", "--file=-", stdin=encode(message))
    _remember_base(repo)


def add_files(repo: Path, paths: list[str], patches: list[Patch]) -> None:
    """Put more kernel files into every commit, so that any patch can be made to change them."""
    check_exportable(repo)
    tracked = git(repo, "ls-files", "-z").split("\0")
    files = _stock_files(kernel_of(repo), set(paths).difference(tracked), patches)
    for path, file in files.items():
        present = kernel_tree.read(repo, path)
        if present and present.data != file.data:
            raise OverlayError(f"{repo / path} already exists; move it away first")
    if not files:
        return
    entries = ""
    for path, file in files.items():
        blob = git(repo, "hash-object", "-w", "--stdin", stdin=file.data).strip()
        entries += f"100{file.mode:o} {blob}\t{path}\0"
    parent: list[str] = []
    with tempfile.TemporaryDirectory() as directory:
        index = Path(directory, "index")
        for commit in commits(repo):
            git(repo, "read-tree", commit, index=index)
            git(repo, "update-index", "-z", "--index-info", stdin=encode(entries), index=index)
            tree = git(repo, "write-tree", index=index).strip()
            message = encode(message_of(repo, commit))
            parent = ["-p", git(repo, "commit-tree", tree, *parent, stdin=message).strip()]
    _stage(repo, files)
    git(repo, "update-ref", "-m", "add kernel files", "HEAD", parent[1])
    _remember_base(repo)


def is_scratch(repo: Path) -> bool:
    return (repo / ".git").is_dir() and bool(setting(repo, "kernel"))


def setting(repo: Path, name: str) -> str:
    return git(repo, "config", "--default=", f"kisolate.{name}").removesuffix("\n")


def kernel_of(repo: Path) -> Path:
    return Path(setting(repo, "kernel"))


def commits(repo: Path) -> list[str]:
    if git(repo, "rev-list", "--merges", "HEAD"):
        raise OverlayError(f"{repo} has a merge commit; rebase it into a straight line")
    return git(repo, "rev-list", "--reverse", "HEAD").split()


def message_of(repo: Path, commit: str) -> str:
    return git(repo, "cat-file", "commit", commit).partition("\n\n")[2]


def check_exportable(repo: Path) -> None:
    if git(repo, "rev-parse", "--abbrev-ref", "HEAD") == "HEAD\n":
        raise OverlayError(f"{repo} is not on a branch; finish the rebase or switch back first")
    if setting(repo, "base") not in ("", _base(repo)):
        raise OverlayError(
            f"the first commit in {repo} was changed, but it stands for the stock kernel and is "
            "not exported; move the change to a later commit"
        )


def _base(repo: Path) -> str:
    return git(repo, "rev-parse", f"{commits(repo)[0]}^{{tree}}").strip()


def _remember_base(repo: Path) -> None:
    git(repo, "config", "kisolate.base", _base(repo))


def _stock_files(kernel: Path, paths: Iterable[str], patches: list[Patch]) -> dict[str, File]:
    changes: dict[str, list[hunks.Change]] = {}
    for patch in patches:
        for diff in patch.diffs:
            changes.setdefault(diff.path, []).append(diff.change)
    return stock.read(kernel, paths, changes)


def _stage(repo: Path, files: dict[str, File]) -> None:
    for path, file in files.items():
        (repo / path).parent.mkdir(parents=True, exist_ok=True)
        (repo / path).write_bytes(file.data)
        (repo / path).chmod(file.mode)
    git(repo, "update-index", "--add", "--", *files)
