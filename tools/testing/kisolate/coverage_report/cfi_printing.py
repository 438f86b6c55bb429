# SPDX-License-Identifier: GPL-2.0
"""A survey of CFI checks as text or as JSON, beside the figures of the FLOW paper."""

import json
from collections.abc import Iterator

from .branches import Kind
from .cfi import CfiSurvey
from .cfi_classes import CLASSES
from .printing import classes_as_json, classes_as_text

PAPER_SHARES = {Kind.RETURN: 0.997, Kind.CALL: 0.998}
_TARGET_TITLES = {
    "prototype": ("functions of a prototype", "10.6 and 1130"),
    "call site": ("functions that a call can reach", ""),
    "function": ("sites that a function can return to", ""),
}


def shares(survey: CfiSurvey) -> dict[Kind, float]:
    return {kind: survey.guarded[kind] / survey.found[kind] for kind in Kind if survey.found[kind]}


def _totals(survey: CfiSurvey) -> Iterator[str]:
    yield f"{'':8}{'found':>9}{'checked':>9}{'share':>9}{'FLOW':>8}"
    for kind, share in shares(survey).items():
        paper = f"{PAPER_SHARES[kind]:.1%}" if kind in PAPER_SHARES else ""
        yield f"{kind:8}{survey.found[kind]:9}{survey.guarded[kind]:9}{share:9.2%}{paper:>8}"
    yield f"Files: {len(survey.files)}. Not counted again inside thunks: {survey.in_thunks}."

    yield f"\n{'':36}{'sets':>7}{'mean':>7}{'largest':>9}  FLOW"
    for name, (sets, mean, largest) in survey.targets().items():
        title, paper = _TARGET_TITLES[name]
        yield f"{title:36}{sets:7}{mean:7.1f}{largest:9}  {paper}"


def as_text(survey: CfiSurvey, list_all: bool) -> str:
    lines = [*_totals(survey), *classes_as_text(CLASSES, survey, list_all)]
    return "\n".join(line.rstrip() for line in lines)


def as_json(survey: CfiSurvey) -> str:
    document = {
        "files": survey.files,
        "branches": {
            kind: {"found": survey.found[kind], "guarded": survey.guarded[kind]}
            for kind in shares(survey)
        },
        "targets": {name: targets._asdict() for name, targets in survey.targets().items()},
    }
    return json.dumps(document | classes_as_json(CLASSES, survey), indent=2)
