# SPDX-License-Identifier: GPL-2.0
"""The series shard: every patch that "make patches" exports is clean, and compiles."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from . import series_manual, series_style
from .errors import RigError
from .files import remove_tree
from .paths import building_disabled, tree_cache
from .process import python_tool, run
from .series_tree import GrowingTree, hooked_objects, paths_in
from .source import prepare_source
from .suite import Tally
from .toolchain import Toolchain


def numbered(directory: Path) -> dict[str, Path]:
    """The patches in their order, by PART/PATCH, without the cover letters."""
    found = {
        (int(path.parent.name.partition("-")[0]), int(path.name[:4])): path
        for path in directory.glob("*/*.patch")
    }
    return {f"{part}/{patch}": found[part, patch] for part, patch in sorted(found) if patch}


def refuse_new(before: Counter[str], after: Counter[str]) -> None:
    """The kernel's own files are not clean, so the hooks are held to adding no finding."""
    if new := after - before:
        raise RigError("\n".join(["the hooks add findings:", *sorted(new)]))


def _kernel_doc(stock: Path, patched: Path, paths: set[str]) -> None:
    names = sorted(p for p in paths if p.endswith((".c", ".h")) and (stock / p).exists())
    refuse_new(*(series_style.kernel_doc_findings(tree, names) for tree in (stock, patched)))


def shard(toolchain: Toolchain, tally: Tally, only: Sequence[str] = ()) -> None:
    if building_disabled():
        raise RigError("the series is compiled in the cache: unset KISOLATE_NO_BUILD")
    stock = prepare_source(overlaid=False)
    work = tree_cache() / "series"
    remove_tree(work / "patches")
    export = python_tool("overlay", "patches", stock, work / "patches")
    if not tally.step("series: export", partial(run, "export the series", export)):
        return
    patches = numbered(work / "patches")
    if unknown := [name for name in only if name not in patches]:
        raise RigError(f"the series has no patch {unknown[0]!r}; give PART/PATCH, such as 1/2")
    tree = GrowingTree(stock, work, toolchain)
    paths = {path for patch in patches.values() for path in paths_in(patch)}
    hooked = hooked_objects(paths)
    known: Counter[str] = Counter()
    if not only:
        tally.step("series: sparse on stock", lambda: known.update(tree.sparse_findings(hooked)))
    last_of_part = {patch.parent: name for name, patch in patches.items()}
    for name, patch in patches.items():
        tree.apply(patch)
        if name in (only or patches):
            title = f"series: {name} {patch.stem[len('0000-') :]}"
            tally.step(f"{title}: checkpatch", partial(series_style.check, stock, [patch]))
            tally.step(f"{title}: build", partial(tree.build, name in last_of_part.values()))
    if not only:
        tally.step("series: sparse", lambda: refuse_new(known, tree.sparse_findings(hooked)))
        tally.step("series: kernel-doc", partial(_kernel_doc, stock, tree.source, paths))
        tally.step("series: htmldocs", partial(series_manual.check_in_kernel, tree.source, work))
