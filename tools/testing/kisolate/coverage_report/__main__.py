# SPDX-License-Identifier: GPL-2.0
"""List the returns, indirect calls and indirect jumps that no ret2usr guard protects.

With --booted, list those that have no CFI check, and count the targets of the others.
"""

import argparse
import sys
import tempfile
from pathlib import Path

from . import InputError, cfi_printing
from .booted import booted_images
from .cfi import CfiSurvey
from .exemptions import LIST, ExemptionList
from .printing import as_json, as_text
from .survey import Survey, images_in


def _parse(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="coverage_report",
        description=__doc__,
        epilog="Exits with 1 if anything is unexplained, and with 2 on bad input.",
    )
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="a build directory, vmlinux or .ko file"
    )
    parser.add_argument("--list", action="store_true", help="print every unguarded branch")
    parser.add_argument("--json", action="store_true", help="print everything, as JSON")
    parser.add_argument(
        "--booted", type=Path, metavar="SNAPSHOT", help="the memory of a guest that ran the build"
    )
    parser.add_argument(
        "--check", action="store_true", help="with --booted: exit with 1 unless ahead of FLOW"
    )
    arguments = parser.parse_args(argv)
    if arguments.booted and (len(arguments.paths) > 1 or not arguments.paths[0].is_dir()):
        parser.error("--booted takes one build directory")
    if arguments.check and not arguments.booted:
        parser.error("--check needs --booted")
    return arguments


def _build_directory(path: Path) -> Path:
    """The directory that Kbuild's names of objects are relative to."""
    if path.is_dir():
        return path
    return next((above for above in path.parents if (above / ".config").is_file()), path.parent)


def _exemption_list(build: Path) -> ExemptionList:
    """That of the tree that was built; failing that, of the tree that holds this tool."""
    trees = (build / "source", build, Path(__file__).resolve().parents[4])
    return ExemptionList(next((t for t in trees if (t / LIST).is_file()), trees[-1]) / LIST)


def _report_built(arguments: argparse.Namespace) -> bool:
    survey = Survey()
    for given in arguments.paths:
        path = given.resolve()
        build = _build_directory(path)
        exemptions = _exemption_list(build)
        for image in images_in(path) if path.is_dir() else [path]:
            survey.add(image, build, exemptions)
    print(as_json(survey) if arguments.json else as_text(survey, arguments.list))
    return not survey.unexplained


def _report_booted(arguments: argparse.Namespace) -> bool:
    survey = CfiSurvey()
    build = arguments.paths[0].resolve()
    with tempfile.TemporaryDirectory() as scratch:
        for booted in booted_images(images_in(build), arguments.booted, Path(scratch)):
            survey.add(booted, build, _exemption_list(build))
    if arguments.json:
        print(cfi_printing.as_json(survey))
    else:
        print(cfi_printing.as_text(survey, arguments.list))
    shares = cfi_printing.shares(survey).items()
    ahead = all(share > cfi_printing.PAPER_SHARES.get(kind, -1) for kind, share in shares)
    return not survey.unexplained and (ahead or not arguments.check)


def main(argv: list[str] | None = None) -> int:
    arguments = _parse(argv)
    try:
        return 0 if (_report_booted if arguments.booted else _report_built)(arguments) else 1
    except InputError as error:
        print(f"coverage_report: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
