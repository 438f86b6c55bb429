# SPDX-License-Identifier: GPL-2.0
"""The command line."""

import argparse
import signal
import sys
from pathlib import Path

from coverage_report import InputError

from .catalog import Catalog
from .count import count
from .draft import draft
from .kernel import Surroundings
from .module import Module
from .review import review

_CONTRACTS = Path(__file__).resolve().parents[3] / "security/kisolate/caps/contracts"


def main(argv: list[str]) -> int:
    arguments = _parser().parse_args(argv)
    try:
        print(_run(arguments), flush=True)
    except InputError as error:
        print(f"kisolate: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        sys.stdout = sys.stderr  # Or Python would try again as it exits.
        return 128 + signal.SIGPIPE
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        print(f"kisolate: {where}{error.strerror or error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("kisolate: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    return 0


def _run(arguments: argparse.Namespace) -> str:
    if arguments.command == "count":
        return count([Module(path) for path in arguments.modules])
    surroundings = Surroundings(Module(arguments.module), arguments.kernel, arguments.btf)
    side_files = [*surroundings.side_files(arguments.contracts), *arguments.side_file]
    command = draft if arguments.command == "draft" else review
    return command(surroundings, Catalog(arguments.contracts, side_files))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="kisolate-contracts")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, summary in (
        ("draft", "print drafts of the contracts that a module lacks"),
        ("review", "say what a confined module may write and call"),
    ):
        command = commands.add_parser(name, help=summary, description=summary)
        command.add_argument("module", metavar="MODULE.ko", type=Path, help="it may be compressed")
        command.add_argument(
            "--kernel", metavar="DIR", type=Path, help="the directory that it was built against"
        )
        command.add_argument(
            "--btf", metavar="FILE", type=Path, help="its kernel's vmlinux, vmlinuz or raw BTF"
        )
        command.add_argument(
            "--side-file",
            metavar="FILE",
            type=Path,
            action="append",
            default=[],
            help="one that does not lie where the build looks",
        )
        command.add_argument(
            "--contracts",
            metavar="DIR",
            type=Path,
            default=_CONTRACTS,
            help="the kernel's contracts; default: those of this tree",
        )
    summary = "print a table of how many contracts each confined module uses"
    counting = commands.add_parser("count", help=summary, description=summary)
    counting.add_argument("modules", metavar="MODULE.ko", type=Path, nargs="+")
    return parser
