# SPDX-License-Identifier: GPL-2.0
"""The command line behind the top-level Makefile."""

import argparse
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from . import coverage, interactive, matrix, series
from .boots import boots_for, load_boots
from .errors import RigError
from .guest import run_guest
from .initramfs import Initramfs
from .kernel import Kernel
from .payload import add_workload, full_guest
from .process import python_tool, tool_environment
from .qemu import Machine
from .source import prepare_source
from .suite import Tally, run_boots
from .toolchain import selected_toolchain


def _build(options: argparse.Namespace) -> int:
    Kernel.parse(options.kernel).build()
    return 0


def _boot(options: argparse.Namespace) -> int:
    kernel = Kernel.parse(options.kernel)
    boots = load_boots()
    known = [boot.name for boot in boots if kernel.kind in boot.kernels]
    if unknown := [name for name in options.names if name not in known]:
        raise RigError(f"{kernel.kind} has no boot {unknown[0]!r}; it has: {', '.join(known)}")
    kernel.build()
    boots = boots_for(kernel, boots, slow=options.slow or bool(options.names))
    chosen = [boot for boot in boots if boot.name in (options.names or known)]
    tally = Tally()
    run_boots(tally, kernel, chosen, options.verbose)
    return tally.finish()


def _exec(options: argparse.Namespace) -> int:
    kernel = Kernel.parse(options.kernel)
    kernel.build()
    if options.suite:
        root = full_guest(kernel, tuple(options.modules))
    else:
        root = Initramfs(kernel, options.modules)
        add_workload(root)
    for path in options.file:
        root.add_file(f"/files/{path.name}", path)
    machine = Machine(
        cpu=options.cpu,
        cmdline=options.cmdline,
        devices=options.devices,
        ovmf=options.ovmf,
        icount=options.icount,
        timeout=options.timeout,
    )
    run_guest(root, options.script, machine, echo=True).check()
    return 0


def _check(options: argparse.Namespace) -> int:
    tally = Tally()
    matrix.check(tally, options.names)
    return tally.finish()


def _series(options: argparse.Namespace) -> int:
    tally = Tally()
    series.shard(selected_toolchain(), tally, options.names)
    return tally.finish()


def _test(_: argparse.Namespace) -> int:
    tally = Tally()
    matrix.test(tally)
    return tally.finish()


def _test_all(_: argparse.Namespace) -> int:
    shards = matrix.shards()
    names = os.environ.get("KISOLATE_SHARD", "").replace(",", " ").split()
    if names == ["list"]:
        print("\n".join(shards))
        return 0
    if unknown := [name for name in names if name not in shards]:
        raise RigError(f"no shard is called {unknown[0]!r}; there are: {', '.join(shards)}")
    tally = Tally()
    chosen = {name: shards[name] for name in names or shards}
    matrix.run_shards(tally, chosen, matrix.sources_identity())
    return tally.finish()


def _call(package: str, *arguments: str | Path) -> int:
    return subprocess.call(python_tool(package, *arguments), env=tool_environment())


def _coverage(_: argparse.Namespace) -> int:
    kernel = interactive.default_kernel()
    kernel.build()
    print(coverage.report(kernel), end="")
    return 0


def _edit_patches(_: argparse.Namespace) -> int:
    files = [f"--add={name}" for name in os.environ.get("KISOLATE_FILES", "").split()]
    scratch = os.environ.get("KISOLATE_SCRATCH", "")
    return _call(
        "overlay", "edit", f"--kernel={prepare_source(overlaid=False)}", *files, "--", scratch
    )


_MAKE_TARGETS: dict[str, Callable[[argparse.Namespace], int]] = {
    "run": lambda _: interactive.demonstrate(),
    "shell": lambda _: interactive.shell(),
    "menuconfig": lambda _: interactive.menuconfig(),
    "test": _test,
    "test-all": _test_all,
    "coverage": _coverage,
    "edit-patches": _edit_patches,
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rig", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    kernel = argparse.ArgumentParser(add_help=False)
    kernel.add_argument("kernel", help="such as hardened-full-gcc or stock-minimal-clang")

    for target, action in _MAKE_TARGETS.items():
        commands.add_parser(target, help=f"as make {target}").set_defaults(action=action)

    check = commands.add_parser("check", help="as make check")
    check.add_argument("names", nargs="*", help="only these checks")
    check.set_defaults(action=_check)

    upstream = commands.add_parser("series", help="check and compile the upstream series")
    upstream.add_argument("names", nargs="*", metavar="PART/PATCH", help="such as 2/10")
    upstream.set_defaults(action=_series)

    build = commands.add_parser("build", parents=[kernel], help="build one kernel")
    build.set_defaults(action=_build)

    boot = commands.add_parser("boot", parents=[kernel], help="run boots from the boots.toml files")
    boot.add_argument("names", nargs="*", help="default: all that apply, but the slow ones")
    boot.add_argument("--slow", action="store_true", help="include the slow boots")
    boot.add_argument("-v", "--verbose", action="store_true", help="show the tests' output")
    boot.set_defaults(action=_boot)

    run = commands.add_parser("exec", parents=[kernel], help="run a shell command in a guest")
    run.add_argument("script")
    run.add_argument("--cmdline", default="", help="kernel parameters")
    run.add_argument("--cpu", default=Machine.cpu)
    run.add_argument("--timeout", type=int, default=Machine.timeout, metavar="SECONDS")
    run.add_argument("--devices", action="store_true", help="two e1000 and an NVMe disk")
    run.add_argument("--ovmf", action="store_true", help="boot through UEFI firmware")
    run.add_argument("--icount", action="store_true", help="a nanosecond is one instruction")
    run.add_argument("--suite", action="store_true", help="add /kselftest and the test modules")
    run.add_argument("--modules", type=Path, action="append", default=[], metavar="KBUILD_DIR")
    run.add_argument("--file", type=Path, action="append", default=[], help="copy into /files")
    run.set_defaults(action=_exec)
    return parser


def main() -> int:
    options = _parser().parse_args()
    # Unwind on these too, so that make and QEMU do not outlive us.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    try:
        status: int = options.action(options)
    except (RigError, OSError) as error:
        print(f"kisolate: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("kisolate: interrupted", file=sys.stderr)
        return 130
    return status


if __name__ == "__main__":
    sys.exit(main())
