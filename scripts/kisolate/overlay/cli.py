# SPDX-License-Identifier: GPL-2.0
"""The command line."""

import argparse
import sys
from pathlib import Path

from . import deb, dist, export, flat, install, series
from .errors import OverlayError
from .tree import user_path

_REPOSITORY = Path(__file__).resolve().parents[3]


def main(argv: list[str], root: Path = _REPOSITORY) -> int:
    arguments = _parser().parse_args(argv)
    try:
        _run(root, arguments)
    except OverlayError as error:
        print(f"kisolate: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"kisolate: {where}{error.strerror or error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("kisolate: interrupted", file=sys.stderr)
        return 130
    return 0


def _run(root: Path, arguments: argparse.Namespace) -> None:
    directory = user_path(arguments.directory)
    match arguments.command:
        case "install":
            install.install(root, directory)
        case "uninstall":
            install.uninstall(root, directory)
        case "dist":
            dist.dist(root, directory)
        case "deb":
            deb.deb(root, directory)
        case "flat-patch":
            flat.flat_patch(root, directory, user_path(arguments.out))
        case "patches":
            out, assisted_by = user_path(arguments.out), arguments.assisted_by
            export.patches(root, directory, out, signoff=arguments.signoff, assisted_by=assisted_by)
        case "edit":
            kernel = None if arguments.kernel is None else user_path(arguments.kernel)
            series.edit(root, directory, kernel, arguments.add)
        case "refresh":
            series.refresh(root, directory, force=arguments.force)
        case "check-patches":
            series.check(root, directory, allow_offsets=arguments.allow_offsets)


def _parser() -> argparse.ArgumentParser:
    program = Path(sys.argv[0]).name  # The Debian package has a command for this.
    parser = argparse.ArgumentParser("python3 -m overlay" if program == "__main__.py" else program)
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, summary: str, operand: str | None) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=summary, description=summary)
        if operand:
            subparser.add_argument("directory", metavar=operand)
        return subparser

    command("install", "lay kisolate onto a Linux 6.12.y tree, or upgrade it", "KERNELDIR")
    command("uninstall", "take kisolate off a kernel tree", "KERNELDIR")
    tarball = command("dist", "write kisolate-VERSION.tar.xz", None)
    tarball.add_argument("directory", metavar="OUTDIR", nargs="?", default=".")
    package = command("deb", "write kisolate_VERSION_all.deb", None)
    package.add_argument("directory", metavar="OUTDIR", nargs="?", default=".")
    single = command("flat-patch", "write kisolate-VERSION.patch for a kernel tree", "KERNELDIR")
    single.add_argument("out", metavar="OUTDIR", nargs="?", default=".")
    mails = command("patches", "write the upstream series for a kernel tree", "KERNELDIR")
    mails.add_argument("out", metavar="OUTDIR")
    mails.add_argument("--signoff", action="store_true", help="from your git identity")
    mails.add_argument("--assisted-by", metavar="TEXT", default="", help="add that trailer")
    edit = command("edit", "make a scratch git repository with one commit a patch", "DIR")
    edit.add_argument("--kernel", metavar="KERNELDIR", help="default: the managed stock tree")
    edit.add_argument(
        "--add", metavar="PATH", nargs="+", action="extend", default=[], help="more kernel files"
    )
    refresh = command("refresh", "export a scratch repository to patches/", "DIR")
    refresh.add_argument("--force", action="store_true", help="even if patches/ changed meanwhile")
    check = command("check-patches", "check that the patches equal their export", "KERNELDIR")
    check.add_argument(
        "--allow-offsets", action="store_true", help="ignore line numbers, for another 6.12.y"
    )
    return parser
