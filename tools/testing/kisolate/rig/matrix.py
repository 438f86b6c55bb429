# SPDX-License-Identifier: GPL-2.0
"""What "make check", "make test" and "make test-all" consist of."""

from collections.abc import Callable, Sequence
from functools import partial

from . import (
    allmodconfig,
    counts,
    coverage,
    debian,
    distro,
    kernel_packages,
    options,
    parity,
    release,
    series,
)
from .boots import boots_for, load_boots
from .errors import RigError
from .files import read_or_empty, write_if_changed
from .kernel import Kernel
from .lint import Linter
from .paths import REPO, tree_cache, user_tree
from .process import say
from .repository import fingerprint, project_files
from .samecode import assert_same_code
from .source import origin, prepare_source
from .sparse import check_low_pointers, check_runtime
from .suite import Tally, run_boots
from .toolchain import CLANG, GCC, Toolchain, other_toolchain, selected_toolchain

Shard = Callable[[Tally], object]

_ALONE = tuple(
    f"only-{name}"
    for name in ("ret2usr", "cfi", "cfi-returns", "slab", "caps", "pic", "rerand", "pks")
)


def check(tally: Tally, only: Sequence[str] = ()) -> None:
    checks = Linter(REPO, project_files(REPO), prepare_source(overlaid=False)).checks()
    if unknown := [name for name in only if name not in checks]:
        raise RigError(f"no check is called {unknown[0]!r}; there are: {', '.join(checks)}")
    for name in only or checks:
        tally.step(f"check: {name}", checks[name])


def _build(tally: Tally, kernel: Kernel) -> bool:
    return tally.step(f"{kernel.name}: build", kernel.build)


def _test_kernel(kernel: Kernel, tally: Tally, slow: bool = True, sparse: bool = False) -> None:
    boots = load_boots()
    if not _build(tally, kernel):
        return
    run_boots(tally, kernel, boots_for(kernel, boots, slow))
    if kernel.settings().get("KISOLATE_PLUGIN") == "y":
        tally.step(f"{kernel.name}: coverage", partial(coverage.report, kernel))
    if sparse:
        tally.step(f"{kernel.name}: sparse", partial(check_runtime, kernel))
        tally.step(f"{kernel.name}: __low pointers", partial(check_low_pointers, kernel))


def test(tally: Tally) -> None:
    toolchain = selected_toolchain()
    check(tally)
    _test_kernel(Kernel("hardened", "full", toolchain), tally, slow=False, sparse=True)
    _test_kernel(Kernel("hardened", "minimal", other_toolchain(toolchain)), tally, slow=False)


def _disabled_equals_stock(toolchain: Toolchain, tally: Tally) -> None:
    stock, disabled = (Kernel(flavour, "minimal", toolchain) for flavour in ("stock", "disabled"))
    if _build(tally, stock) and _build(tally, disabled):
        tally.step(
            f"{disabled.name}: code equals stock", partial(assert_same_code, stock, disabled)
        )


def _soak(toolchain: Toolchain, tally: Tally) -> None:
    kernel = Kernel("hardened", "full", toolchain, ("soak",))
    if _build(tally, kernel):
        boots = boots_for(kernel, load_boots(), slow=True)
        run_boots(tally, kernel, [b for b in boots if b.name.startswith(("moving", "rerand"))])


def _manual_counts(tally: Tally) -> None:
    kernel = Kernel("hardened", "full", GCC)
    if _build(tally, kernel):
        compare = partial(counts.check_table, counts.PAGE, kernel.modules())
        tally.step(f"{kernel.name}: the manual's count of contracts", compare)


def _headers_with_clang(tally: Tally) -> None:
    kernel = Kernel("hardened", "minimal", CLANG)
    if _build(tally, kernel):
        tally.step(
            f"{kernel.name}: headers", partial(kernel_packages.build_against_headers, kernel)
        )


def shards() -> dict[str, Shard]:
    """Each builds one full kernel at most, to stay under an hour on two cores."""
    toolchain = selected_toolchain()
    # Between them, the two that make allocations fail cover both compilers.
    compilers = dict.fromkeys(_ALONE, toolchain)
    compilers |= {"debug": other_toolchain(toolchain), "kasan": toolchain}
    variants = {
        name: partial(_test_kernel, Kernel("hardened", "full", compiler, (name,)), slow=False)
        for name, compiler in compilers.items()
    }
    return {
        "full-gcc": partial(_test_kernel, Kernel("hardened", "full", GCC)),
        # The manual's figures are for Debian's source.
        **({} if user_tree() else {"counts": _manual_counts}),
        "full-clang": partial(_test_kernel, Kernel("hardened", "full", CLANG)),
        "stock": partial(_test_kernel, Kernel("stock", "full", toolchain)),
        "disabled": partial(_disabled_equals_stock, toolchain),
        **variants,
        "soak-gcc": partial(_soak, GCC),
        "soak-clang": partial(_soak, CLANG),
        "distro-stock": partial(distro.stock_shard, toolchain),
        "distro": partial(distro.hardened_shard, toolchain),
        "debian": debian.shard,
        "headers-clang": _headers_with_clang,
        "installed": partial(release.installed_shard, toolchain),
        "reproducible": partial(release.reproducible_shard, toolchain),
        **options.shards(toolchain),
        "parity-stress": partial(parity.stress_shard, toolchain),
        "parity-selftests": partial(parity.selftests_shard, toolchain),
        "parity-ftrace": partial(parity.ftrace_shard, toolchain),
        "allmodconfig": partial(allmodconfig.shard, toolchain),
        "series": partial(series.shard, toolchain),
    }


def sources_identity() -> str:
    """Changes with anything that a shard's result depends on, the manual aside."""
    names = [name for name in project_files(REPO) if name.suffix not in (".md", ".rst")]
    return f"{origin()} {selected_toolchain().name} {fingerprint(REPO, names)}"


def run_shards(tally: Tally, chosen: dict[str, Shard], identity: str) -> None:
    for name, shard in chosen.items():
        stamp = tree_cache() / "shards" / name
        if read_or_empty(stamp) == identity:
            tally.step(f"shard {name}: passed earlier with these sources", lambda: None)
            continue
        say(f"shard {name}")
        passed, failed = tally.passed, len(tally.failures)
        shard(tally)
        if tally.passed > passed and len(tally.failures) == failed:
            write_if_changed(stamp, identity.encode())
