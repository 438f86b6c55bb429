# SPDX-License-Identifier: GPL-2.0
"""The contracts that a module can use, read from their text.

No configuration is applied: both sides of an #if count.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from .declarations import Declarations
from .parser import read_declaration, read_parameter
from .prototypes import Function, Parameter, Type
from .text import arguments_at, include_if_there, statements, substitute, without_comments


class Kind(Enum):
    """The values are those of enum contract_kind in caps/gates.h."""

    IMPORT = "I"
    DIRECT_IMPORT = "D"
    REFINE = "R"
    HARMLESS = "H"
    SUPPORT = "S"
    DATA = "V"
    PRIVATE = "P"
    CALLBACK = "C"
    ENTRY = "E"
    CALL_OUT = "O"
    UNEXPORT = "U"


GATED_IMPORTS = (Kind.IMPORT, Kind.DIRECT_IMPORT, Kind.REFINE)
IMPORTS = (*GATED_IMPORTS, Kind.HARMLESS, Kind.SUPPORT, Kind.DATA)
_LISTS = (Kind.HARMLESS, Kind.SUPPORT, Kind.DATA, Kind.PRIVATE, Kind.UNEXPORT)
_KINDS = {
    **Kind.__members__,
    "VARIADIC_IMPORT": Kind.IMPORT,
    "CALLBACK_TYPE": Kind.CALLBACK,
    "CALL_OUT_TYPE": Kind.CALL_OUT,
}

_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*", re.M)
_INCLUDE = re.compile(r'#\s*include\s*(<.*>|".*")')
_DEFINE = re.compile(r"#\s*define\s+(\w+)(?:\((.*?)\))?(.*)", re.S)
_CONDITION = re.compile(r"#\s*(if|elif|else|endif)")
_INVOCATION = re.compile(r"(\w+)\s*\(")
_FIELD_TABLE = re.compile(r"struct kisolate_field (\w+)\[\][^={]*=\s*(?=\{)")
_DEEPEST_MACRO = 16


@dataclass(frozen=True)
class Contract:
    """@pointer is a structure and a member, or a type, for those that go by prototype."""

    kind: Kind
    name: str
    file: Path
    line: int
    parameters: tuple[Parameter, ...] = ()
    clauses: str = ""
    pointer: tuple[str, str] | Type | None = None

    @property
    def is_draft(self) -> bool:
        return bool(re.search(r"\bDRAFT\s*\(", self.clauses))

    def prototype(self, declarations: Declarations) -> Function | None:
        if not isinstance(self.pointer, tuple):
            return declarations.function_behind(self.pointer)
        structure, member = self.pointer
        return declarations.function_behind(declarations.structures.get(structure, {}).get(member))


@dataclass(frozen=True)
class Macro:
    """@parameters is None if it is used without parentheses."""

    parameters: tuple[str, ...] | None
    body: str

    def expand(self, arguments: list[str]) -> str:
        names = self.parameters or ()
        values = dict(zip(names, [*arguments, *[""] * len(names)], strict=False))
        if names and names[-1].endswith("..."):
            values[names[-1][:-3] or "__VA_ARGS__"] = ", ".join(arguments[len(names) - 1 :])
        # Unlike a function's parameter, a macro's may stand for a member.
        body = re.sub(r"(->|\.)\s*(\w+)", lambda m: f"{m[1]}\0{m[2]}", self.body)
        return re.sub(r"\s*##\s*", "", substitute(body, values)).replace("\0", "")


@dataclass(frozen=True)
class Helper:
    """A function that clauses may call."""

    parameters: tuple[Parameter, ...]
    body: str


class Catalog:
    def __init__(self, directory: Path, side_files: Iterable[Path]) -> None:
        self.directory = directory.resolve()
        self.side_files = [path.resolve() for path in side_files]
        self.contracts: list[Contract] = []
        self.macros: dict[str, list[Macro]] = {}
        self.helpers: dict[str, list[Helper]] = {}
        # The initialisers of arrays of struct kisolate_field.
        self.field_tables: dict[str, list[str]] = {}
        # The directives by which they include other headers, and the types that they declare.
        self.includes: list[str] = []
        self.declarations = Declarations()
        self._files: set[Path] = set()
        for path in (self.directory / "all.h", *self.side_files):
            self._read_file(path)

    def named(self, name: str, *kinds: Kind) -> list[Contract]:
        return [c for c in self.contracts if c.name == name and c.kind in kinds]

    def place(self, contract: Contract) -> str:
        file = contract.file
        inside = file.is_relative_to(self.directory)
        return f"{file.relative_to(self.directory) if inside else file.name}:{contract.line}"

    def _read_file(self, path: Path) -> None:
        if path in self._files:
            return
        self._files.add(path)
        text = without_comments(path.read_text("utf-8-sig", "replace"))
        for directive in _DIRECTIVE.findall(text):
            self._read_directive(path, directive.replace("\\\n", " ").strip())

        code = _DIRECTIVE.sub(lambda match: "\n" * match[0].count("\n"), text)
        for statement in statements(code):
            if statement.body is None:
                self._read_statement(
                    statement.text, path, code.count("\n", 0, statement.offset) + 1
                )
            else:
                self._read_helper(statement.text, statement.body)

    def _read_directive(self, path: Path, directive: str) -> None:
        if _CONDITION.match(directive):
            self.includes.append(directive)
        elif definition := _DEFINE.match(directive):
            name, parameters, body = definition.groups()
            names = None if parameters is None else tuple(re.findall(r"[\w.]+", parameters))
            self.macros.setdefault(name, []).append(Macro(names, " ".join(body.split())))
        elif include := _INCLUDE.match(directive):
            name = include[1]
            places = [
                (base / name[1:-1]).resolve() for base in (path.parent, self.directory.parent)
            ]
            file = next((place for place in places if name[0] == '"' and place.is_file()), None)
            if file is None:
                self.includes.append(include_if_there(name))
            elif file.is_relative_to(self.directory):
                self._read_file(file)
            elif not file.is_relative_to(self.directory.parent):
                # A driver's own header, or a part of a side file.
                text = without_comments(file.read_text(errors="replace"))
                if re.search(rf"^({'|'.join(_KINDS)})\(|\b(give|lend)_", text, re.M):
                    self._read_file(file)
                else:
                    self.includes.append(include_if_there(f'"{file}"'))

    def _read_helper(self, head: str, body: str) -> None:
        found = Declarations()
        read_declaration(head, found)
        for name, type_ in found.symbols.items():
            if isinstance(type_, Function):
                self.helpers.setdefault(name, []).append(Helper(type_.parameters, body))

    def _read_statement(self, text: str, file: Path, line: int, depth: int = 0) -> None:
        invocation = _INVOCATION.match(text)
        macro = invocation[1] if invocation else text
        arguments = arguments_at(text, invocation.end() - 1)[0] if invocation else []
        if macro in _KINDS:
            self.contracts += _contracts(macro, arguments, file, line)
        elif table := _FIELD_TABLE.search(text):
            self.field_tables[table[1]] = list(filter(None, arguments_at(text, table.end())[0]))
        elif macro in self.macros and depth < _DEEPEST_MACRO:
            for definition in self.macros[macro]:
                for statement in statements(definition.expand(arguments) + ";"):
                    if statement.body is None:
                        self._read_statement(statement.text, file, line, depth + 1)
                    else:
                        self._read_helper(statement.text, statement.body)
        else:
            read_declaration(text, self.declarations)


def _parameters(text: str) -> Iterator[Parameter]:
    words = arguments_at(text, 0)[0]
    for type_, name in zip(words[::2], words[1::2], strict=False):
        if parameter := read_parameter(type_):
            yield Parameter(parameter.type, name)


def _contracts(macro: str, arguments: list[str], file: Path, line: int) -> list[Contract]:
    kind = _KINDS[macro]
    if kind in _LISTS:
        return [Contract(kind, name, file, line) for name in arguments]

    heads = 1 if kind in GATED_IMPORTS else 2
    if len(arguments) <= heads:
        return []
    name, second = arguments[:2]
    pointer: tuple[str, str] | Type | None = None
    if macro.endswith("_TYPE"):
        typed = read_parameter(second)
        pointer = typed.type if typed else None
    elif kind in (Kind.CALLBACK, Kind.CALL_OUT):
        name, pointer = f"{name}_{second}", (f"struct {name}", second)
    # The call that stands for a variadic function names every argument, and checks none.
    clauses = ", ".join(arguments[heads + 1 + (macro == "VARIADIC_IMPORT") :])
    parameters = tuple(_parameters(arguments[heads]))
    return [Contract(kind, name, file, line, parameters, clauses, pointer)]
