# SPDX-License-Identifier: GPL-2.0
"""A survey as text or as JSON."""

import json
import textwrap
from collections.abc import Iterator, Sequence
from typing import Protocol

from .branches import Kind
from .classes import CLASSES, BranchClass
from .survey import Finding, Survey

_UNEXPLAINED_SHOWN = 20
_INDENT = "    "


class Classified(Protocol):
    classes: dict[str, list[Finding]]
    unexplained: list[Finding]


def _line(finding: Finding) -> str:
    origin = finding.object or "unknown object"
    return f"{_INDENT}{finding.file}: {finding.place}: {finding.instruction} [{origin}]"


def _totals(survey: Survey) -> Iterator[str]:
    yield f"{'':8}{'found':>9}{'guarded':>9}{'unguarded':>11}"
    for kind in Kind:
        found, guarded = survey.found[kind], survey.guarded[kind]
        yield f"{kind:8}{found:9}{guarded:9}{found - guarded:11}"
    yield f"Files: {len(survey.files)}. Load guards: {survey.load_guards}."
    if survey.call_sites:
        yield (
            "call sites whose pointer's origin cannot be traced: "
            f"{survey.untraced} of {survey.call_sites}"
        )


def classes_as_text(
    classes: Sequence[BranchClass], survey: Classified, list_all: bool
) -> Iterator[str]:
    for known in classes:
        if findings := survey.classes[known.name]:
            yield f"\n{known.name}: {len(findings)}"
            yield textwrap.fill(known.reason, 80, initial_indent="  ", subsequent_indent="  ")
            if list_all:
                yield from map(_line, findings)

    yield f"\nunexplained: {len(survey.unexplained)}"
    shown = survey.unexplained if list_all else survey.unexplained[:_UNEXPLAINED_SHOWN]
    for finding in shown:
        yield f"{_line(finding)}: {finding.flaw}"
    if hidden := len(survey.unexplained) - len(shown):
        yield f"{_INDENT}and {hidden} more; --list shows all"


def classes_as_json(classes: Sequence[BranchClass], survey: Classified) -> dict[str, object]:
    return {
        "classes": {
            known.name: {
                "reason": known.reason,
                "sites": [finding._asdict() for finding in survey.classes[known.name]],
            }
            for known in classes
        },
        "unexplained": [finding._asdict() for finding in survey.unexplained],
    }


def as_text(survey: Survey, list_all: bool) -> str:
    return "\n".join([*_totals(survey), *classes_as_text(CLASSES, survey, list_all)])


def as_json(survey: Survey) -> str:
    document = {
        "files": survey.files,
        "branches": {
            kind: {"found": survey.found[kind], "guarded": survey.guarded[kind]} for kind in Kind
        },
        "load_guards": survey.load_guards,
    }
    if survey.call_sites:
        document["origins"] = {"call_sites": survey.call_sites, "untraced": survey.untraced}
    return json.dumps(document | classes_as_json(CLASSES, survey), indent=2)
