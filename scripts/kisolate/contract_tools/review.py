# SPDX-License-Identifier: GPL-2.0
"""The review command: what a confined module may write and call, contract by contract."""

import re
import textwrap
from collections.abc import Iterator

from coverage_report import InputError

from .catalog import GATED_IMPORTS, Catalog, Contract, Kind
from .declarations import Declarations
from .effects import RUNS_AS, WIDE, Effect, effects_of
from .kernel import Surroundings
from .prototypes import pointee, spell
from .text import arguments_at, statements

_WIDTH = 100
_UNCHECKED = "unchecked"
_GATES = {
    "The kernel calls it": (Kind.CALLBACK, Kind.ENTRY),
    "It calls": GATED_IMPORTS,
    "It calls through pointers": (Kind.CALL_OUT,),
}
_LISTS = {
    "It calls with any arguments": Kind.HARMLESS,
    "The compiler's and the guards' symbols": Kind.SUPPORT,
    "Variables that it names": Kind.DATA,
    "Its functions that only it calls through pointers": Kind.PRIVATE,
    "Exports that are dropped": Kind.UNEXPORT,
}


def _wrapped(text: str, first: str, hang: int = 0) -> list[str]:
    return textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=first,
        subsequent_indent=" " * (len(first) + hang),
        break_long_words=False,
        break_on_hyphens=False,
    )


def _route(via: tuple[str, ...]) -> str:
    steps = via if len(via) < 4 else (via[0], "...", via[-1])
    return f"  [{' > '.join(steps)}]" if steps else ""


def _is_never_called(contract: Contract) -> bool:
    """Whether a before() clause has an answer() that no condition guards."""
    return any(
        statement.text.startswith("answer(")
        for clause in re.finditer(r"\bbefore\(", contract.clauses)
        for argument in arguments_at(contract.clauses, clause.end() - 1)[0]
        for statement in statements(f"{argument};")
    )


def _unchecked(contract: Contract, known: Declarations) -> Iterator[Effect]:
    """The kernel could write through these, and no clause looks at them."""
    if contract.kind not in (Kind.IMPORT, Kind.DIRECT_IMPORT, Kind.CALL_OUT):
        return
    if _is_never_called(contract):
        return
    for parameter in contract.parameters:
        target = pointee(parameter.type, known.typedefs)
        is_writable = target and "const" not in getattr(target, "qualifiers", ())
        if is_writable and not re.search(rf"\b{parameter.name}\b", contract.clauses):
            yield Effect(_UNCHECKED, spell(parameter.type, parameter.name))


def _effects(contract: Contract, catalog: Catalog, known: Declarations) -> list[Effect]:
    effects = effects_of(contract, catalog, known)
    if contract.kind in (Kind.CALLBACK, Kind.ENTRY) and RUNS_AS not in (e.verb for e in effects):
        effects.insert(0, Effect(RUNS_AS, "the shared principal"))
    return [*effects, *_unchecked(contract, known)]


def _used(surroundings: Surroundings, catalog: Catalog) -> list[Contract]:
    module, used, lost = surroundings.module, [], []
    for kind, name in module.contracts():
        found = catalog.named(name, kind)
        used += found
        lost += [] if found else [name]
    if lost:
        raise InputError(
            f"{module.path} was built with contracts that were not found: {', '.join(lost)}. "
            "Give its side file with --side-file."
        )
    return sorted(dict.fromkeys(used), key=lambda contract: (contract.file, contract.line))


def review(surroundings: Surroundings, catalog: Catalog) -> str:
    used = _used(surroundings, catalog)
    known = surroundings.declarations(catalog)
    lines = _wrapped(
        f"{surroundings.module.name} may write its variables, its per-CPU variables and its stack"
        f" frames, and what these contracts in {catalog.directory} grant. Conditions are left out.",
        "",
    )
    if not surroundings.has_types:
        lines.append("Without types, a field that is a structure goes unflagged: give --kernel.")

    wide = []
    for title, kinds in _GATES.items():
        contracts = [contract for contract in used if contract.kind in kinds]
        lines += ["", title, "=" * len(title)] if contracts else []
        for contract in contracts:
            heading = f"{contract.kind.name} {contract.name} ({catalog.place(contract)})"
            lines.append(heading)
            for effect in _effects(contract, catalog, known):
                lines += _wrapped(effect.text + _route(effect.via), f"  {effect.verb:11}")
                if effect.verb == WIDE:
                    wide += _wrapped(f"{contract.name}: {effect.text}", "  ", hang=4)

    for title, kind in _LISTS.items():
        if names := sorted({contract.name for contract in used if contract.kind == kind}):
            lines += ["", title, "=" * len(title), *_wrapped(", ".join(names), "  ")]
    return "\n".join([*lines, "", "Wide grants", "===========", *(wide or ["  None"])])
