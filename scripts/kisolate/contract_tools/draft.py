# SPDX-License-Identifier: GPL-2.0
"""The draft command. It prints a side file in which nothing is granted."""

import os
import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from .catalog import IMPORTS, Catalog
from .declarations import Member
from .gaps import Group, find_gaps
from .kernel import Surroundings
from .prototypes import (
    Function,
    Named,
    Pointer,
    Type,
    decay,
    is_structure,
    names_in,
    pointee,
    spell,
    unqualified,
)

_WIDTH = 100
_MEMBERS_SHOWN = 4
# The names that a gate has for itself.
_RESERVED = frozenset(
    ("ret", "saved", "phase", "frame", "gate", "body", "callee", "arguments", "answered")
    + ("words", "di", "si", "dx", "cx", "r8", "r9", "none", "vouched", "found", "acting")
)
# Static calls, and what compilers call with conventions of their own.
_SUPPORT = re.compile(r"__(SCT_|ubsan|asan|sanitizer|tsan|msan|gcov)_\w+")
_CHANGES_STATE = re.compile(r"regist|alloc|free|release|destroy|remove|(^|_)(put|set|del)(_|$)")


def _comment(*paragraphs: str) -> str:
    safe = [paragraph.replace("*/", "* /") for paragraph in paragraphs]
    lines = [
        line
        for paragraph in safe
        for line in textwrap.wrap(
            paragraph, _WIDTH - 6, break_long_words=False, break_on_hyphens=False
        )
    ]
    if len(lines) == 1:
        return f"/* {lines[0]} */"
    return "\n".join(["/*", *(f" * {line}" for line in lines), " */"])


def _invocation(
    macro: str, heads: list[str], parameters: list[str], name: str, call: str = ""
) -> str:
    """On one line if it fits, or else broken as the kernel's contracts are."""
    head, clause = f"{macro}({', '.join(heads)},", f"{call}DRAFT({name}));"
    whole = f"{head} ({', '.join(parameters)}), {clause}"
    if len(whole) <= _WIDTH:
        return whole
    indent = len(macro) + 1
    lines = [" " * indent + "("]
    for number, parameter in enumerate(parameters, 1):
        word = parameter + (")," if number == len(parameters) else ",")
        if number > 1 and len(lines[-1]) + len(word) >= _WIDTH:
            lines.append(" " * indent)
        lines[-1] += word if number == 1 else f" {word}"
    lines.append(" " * indent + clause)
    tabbed = (re.sub(r"^( {8})+", lambda m: "\t" * (len(m[0]) // 8), line) for line in lines)
    return "\n".join([head, *tabbed])


def _one_word(type_: Type) -> str:
    """The notation puts a name behind the type, and "void (*)(int)" takes none there."""
    text = spell(type_)
    return f"typeof({text})" if text.endswith((")", "]")) else text


def _members(members: list[Member]) -> str:
    names = [f"{m.structure.removeprefix('struct ')}.{m.name}" for m in members]
    more = len(names) - _MEMBERS_SHOWN
    return ", ".join(names[:_MEMBERS_SHOWN]) + (f" and {more} more" if more > 0 else "")


class _Drafter:
    def __init__(self, surroundings: Surroundings, catalog: Catalog) -> None:
        self._surroundings, self._catalog = surroundings, catalog
        self._module = surroundings.module
        unknown = [name for name in self._module.imports if not catalog.named(name, *IMPORTS)]
        self._known = surroundings.declarations(
            catalog, [] if self._module.is_confined else unknown
        )
        # The symbols and types that the drafts need declared, and the structures that they name.
        self._needed: set[str] = set()
        self._named: set[str] = set()

    def _parameters(self, prototype: Function, *taken: str) -> list[str]:
        typedefs, words = self._known.typedefs, []
        used = {*_RESERVED, *taken, *(n for n in names_in(prototype) if n in typedefs)}
        for number, parameter in enumerate(prototype.parameters, 1):
            target = pointee(parameter.type, typedefs)
            guess = (
                target.name.split()[1] if isinstance(target, Named) and is_structure(target) else ""
            )
            name = parameter.name or (guess if guess.isidentifier() else "") or f"arg{number}"
            name += str(number) if name in used else ""
            used.add(name)
            words.append(f"{_one_word(decay(parameter.type, typedefs))}, {name}")

        for name in names_in(prototype):
            (self._named if name.startswith(("struct ", "union ")) else self._needed).add(name)
        values = (prototype.result, *(parameter.type for parameter in prototype.parameters))
        self._needed.update(value.name for value in values if isinstance(value, Named))
        return words or ["void"]

    def _seems_harmless(self, name: str, prototype: Function) -> bool:
        """It deals in numbers and constant bytes. Even a constant structure can hold callbacks."""
        types = (prototype.result, *(parameter.type for parameter in prototype.parameters))
        targets = filter(None, (pointee(type_, self._known.typedefs) for type_ in types))
        return not _CHANGES_STATE.search(name) and all(
            isinstance(target, Named) and "const" in target.qualifiers and not is_structure(target)
            for target in targets
        )

    def _import(self, name: str) -> str:
        prototype = self._known.function(name)
        if _SUPPORT.fullmatch(name):
            return _comment(f"SUPPORT({name}); if no pointer leads to it, and it needs no gate")
        if not prototype and name in self._known.symbols:
            return _comment(f"DATA({name}); for reading {spell(self._known.symbols[name], name)}")
        if not prototype and not self._module.imports.get(name):
            return _comment(f"DATA({name}); it is never called, but no declaration was found")
        if not prototype:
            return _comment(f"{name}: no prototype was found")

        self._needed.add(name)
        parameters, lines = self._parameters(prototype, name), []
        if self._seems_harmless(name, prototype):
            lines.append(_comment(f"Or HARMLESS({name}); if no arguments let it do harm"))
        if not prototype.is_variadic:
            return "\n".join([*lines, _invocation("IMPORT", [name], parameters, name)])
        lines.append(_comment('In place of the 0, a call that takes the va_list "arguments"'))
        call = f"({spell(prototype.result)})0, "
        return "\n".join([*lines, _invocation("VARIADIC_IMPORT", [name], parameters, name, call)])

    def _entry(self, name: str, prototype: Function | None) -> str:
        if not prototype:
            return _comment(f"{name}: no prototype was found")
        heads = [name, _one_word(unqualified(prototype.result))]
        return _invocation("ENTRY", heads, self._parameters(prototype, name), name)

    def _by_prototype(self, macro: str, group: Group, prototype: Function) -> str:
        """By a member, if a side file can see its structure."""
        parameters = self._parameters(prototype)
        for structure, member, _ in group.members[:1]:
            if not self._known.files.get(structure, "").endswith(".c"):
                self._needed.add(structure)
                heads = [structure.removeprefix("struct "), member]
                return _invocation(macro, heads, parameters, "_".join(heads))
        name = f"{self._module.name}_{group.members[0].name if group.members else group.names[0]}"
        return _invocation(f"{macro}_TYPE", [name, _one_word(Pointer(prototype))], parameters, name)

    def _callbacks(self, group: Group) -> Iterator[str]:
        names, prototype = ", ".join(group.names), group.prototype
        where = f"Its prototype is that of {_members(group.members)}." if group.members else ""
        if group.seems_private:
            yield _comment(
                f"PRIVATE({names}); if only the module calls through that pointer.", where
            )
        elif not prototype:
            yield _comment(f"{names}: no prototype was found, and it may have a contract")
        elif group.is_generic or not group.members or group.members[0].structure in self._known.own:
            yield from [_comment(where)] if where else []
            for name in dict.fromkeys(group.names):
                yield self._entry(name, prototype)
        else:
            others = f" Also the prototype of {_members(group.members[1:])}."
            yield _comment(f"For {names}.{others if group.members[1:] else ''}")
            yield self._by_prototype("CALLBACK", group, prototype)

    def _call(self, group: Group) -> Iterator[str]:
        callers = f"In {', '.join(group.names)}"
        if group.tag is None and not group.prototype:
            yield _comment(
                f"{callers}: no prototype was found. Only a kernel with CFI leaves a tag."
            )
        elif not group.prototype:
            yield _comment(f"{callers}: no prototype was found for the tag {group.tag:#010x}")
        else:
            inside = " It needs none for the module's own functions." if group.seems_private else ""
            through = f", through {_members(group.members)}" if group.members else ""
            yield _comment(f"{callers}{through}.{inside}")
            yield self._by_prototype("CALL_OUT", group, group.prototype)

    def _header(self, file: str) -> str:
        build = self._surroundings.build
        assert build
        for root in (build.source, build.path):
            for top in ("arch/x86/include/generated", "arch/x86/include", "include"):
                if Path(file).is_relative_to(root / top):
                    return f"<{Path(file).relative_to(root / top)}>"
        home = self._surroundings.home
        if self._module.is_in_tree:
            home = build.source / "security/kisolate/caps/contracts/modules"
        return f'"{os.path.relpath(file, home)}"'

    def _preamble(self) -> Iterator[str]:
        files = {self._known.files.get(name, "") for name in self._needed}
        files = {file for file in files if file.endswith(".h")}
        headers = {self._header(file) for file in files - self._surroundings.included}
        for header in sorted(headers, key=lambda name: (name[0] == '"', name)):
            yield f"#include {header}"
        for name in sorted(self._named):
            if self._known.files.get(name) not in files | self._surroundings.included:
                yield f"{name};"

    def text(self) -> str:
        gaps = find_gaps(self._module, self._catalog, self._known)
        sections: dict[str, Iterable[str]] = {
            "Imports": [self._import(name) for name in gaps.imports],
            "Callbacks": [line for group in gaps.callbacks for line in self._callbacks(group)],
            "Exports. UNEXPORT() drops those that are to have no contract": [
                self._entry(group.names[0], group.prototype) for group in gaps.exports
            ],
            "Indirect calls": [line for group in gaps.calls for line in self._call(group)],
        }
        counts = {
            "imports": len(gaps.imports),
            "callbacks": sum(len(group.names) for group in gaps.callbacks),
            "exports": len(gaps.exports),
            "kinds of indirect call": len(gaps.calls),
        }
        lacking = ", ".join(f"{what}: {count}" for what, count in counts.items() if count)
        name = self._module.name
        summary = [f"Without a contract in {name}: {lacking or 'nothing'}."]
        if gaps.drafts:
            drafts = (f"{c.name} ({self._catalog.place(c)})" for c in gaps.drafts)
            summary.append(f"Still drafts: {', '.join(drafts)}.")
        if lacking:
            summary += ["Put clauses in the place of each draft's last word."]
            summary += self._surroundings.notes

        parts = [f"/* SPDX-License-Identifier: GPL-2.0 */\n{_comment(*summary)}"]
        parts.append("\n".join(self._preamble()))
        for title, lines in sections.items():
            parts += [_comment(title), "\n".join(lines)] if lines else []
        return "\n\n".join(filter(None, parts))


def draft(surroundings: Surroundings, catalog: Catalog) -> str:
    return _Drafter(surroundings, catalog).text()
