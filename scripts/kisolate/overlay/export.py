# SPDX-License-Identifier: GPL-2.0
"""The patches command: the upstream series, one directory and one cover letter a part."""

import shutil
from dataclasses import replace
from pathlib import Path

from . import history, identity, manifest, source, steps, stock
from . import tree as kernel_tree
from .content import decode, encode
from .errors import OverlayError
from .git import git
from .identity import Identity
from .manifest import Manifest, Part

_FORMAT = ("--quiet", "--cover-letter", "--numbered", "--zero-commit", "--no-renames")


def patches(root: Path, kernel: Path, out: Path, *, signoff: bool, assisted_by: str) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        # It may hold cover letters that somebody has worked on.
        raise OverlayError(f"{out} is not an empty directory; remove it, or name a new one")
    if not assisted_by.isprintable():
        raise OverlayError(f"the Assisted-by text must be one plain line, not {assisted_by!r}")
    overlay, series = source.load(root), manifest.load(root)
    before, after = stock.before_and_after(kernel, overlay)
    caller = identity.of_caller(kernel)
    if signoff and not caller:
        raise OverlayError("a sign-off needs your git identity; set user.name and user.email")
    author = caller or identity.nobody()
    trailers = f"Assisted-by: {assisted_by.strip()}\n" if assisted_by.strip() else ""
    trailers += f"Signed-off-by: {author}\n" if signoff else ""
    commits = [
        replace(step, message=f"{step.message}\n{trailers}") if trailers else step
        for step in steps.derive(series.entries, overlay, source.load_patches(root), before, after)
    ]
    with history.repository(before, commits, author) as repo:
        later = len(commits)
        for part in series.parts:
            later -= len(part.entries)
            cover = _cover(series, part, kernel_tree.version(kernel))
            _format(repo, part, f"HEAD~{later + len(part.entries)}..HEAD~{later}", author, cover)
        _deliver([repo / part.name for part in series.parts], out)
    for part in series.parts:
        print(f"{out / part.name}: a cover letter and {len(part.entries)} patch(es)")
    if not caller:
        print(f"git does not know who you are, so the author is {author}.")


def _cover(series: Manifest, part: Part, release: str) -> str:
    number = series.parts.index(part) + 1
    base = f"Linux {release}" + (" and the earlier parts" if number > 1 else "")
    contents = "\n".join(f"  {n}. {other.title}" for n, other in enumerate(series.parts, 1))
    place = f"This is part {number} of {len(series.parts)}, on top of {base}."
    return "\n\n".join([series.opening, part.cover, place, contents, series.closing])


def _format(repo: Path, part: Part, commits: str, author: Identity, cover: str) -> None:
    sender = {"NAME": author.name, "EMAIL": author.email, "DATE": author.date}
    variables = {f"GIT_COMMITTER_{name}": value for name, value in sender.items()}
    git(repo, "format-patch", *_FORMAT, "-o", part.name, commits, variables=variables)
    letter = repo / part.name / "0000-cover-letter.patch"
    text = decode(letter.read_bytes()).replace("*** SUBJECT HERE ***", f"kisolate: {part.title}", 1)
    letter.write_bytes(encode(text.replace("*** BLURB HERE ***", cover, 1)))


def _deliver(directories: list[Path], out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    try:
        for directory in directories:
            shutil.copytree(directory, out / directory.name)
    except BaseException:  # Half a series would pass for a whole one.
        for directory in directories:
            shutil.rmtree(out / directory.name, ignore_errors=True)
        raise
