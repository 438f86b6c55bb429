# SPDX-License-Identifier: GPL-2.0
"""What is known of the kernel's and a module's types, from whichever source."""

from collections import ChainMap
from collections.abc import Iterator, Mapping, MutableMapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar, cast

from .prototypes import Function, Type, pointee, resolve

_T = TypeVar("_T")


class Member(NamedTuple):
    """A structure's pointer to a function."""

    structure: str
    name: str
    prototype: Function


def _chain(*tables: Mapping[str, _T]) -> ChainMap[str, _T]:
    return ChainMap({}, *(cast(MutableMapping[str, _T], table) for table in tables))


@dataclass
class Declarations:
    """Structures go by names such as "struct sock". @symbols are functions and variables."""

    symbols: MutableMapping[str, Type] = field(default_factory=dict)
    typedefs: MutableMapping[str, Type] = field(default_factory=dict)
    structures: MutableMapping[str, dict[str, Type]] = field(default_factory=dict)
    # The file that declares each of these, where that is known.
    files: dict[str, str] = field(default_factory=dict)
    # Structures that seem to be the module's own.
    own: set[str] = field(default_factory=set)
    # The member that the module's source sets to each function, and those that it calls.
    assigned: dict[str, str] = field(default_factory=dict)
    called: set[str] = field(default_factory=set)

    def fall_back_on(
        self,
        symbols: Mapping[str, Type],
        typedefs: Mapping[str, Type],
        structures: Mapping[str, dict[str, Type]],
    ) -> None:
        self.symbols = _chain(self.symbols, symbols)
        self.typedefs = _chain(self.typedefs, typedefs)
        self.structures = _chain(self.structures, structures)

    def function(self, name: str) -> Function | None:
        found = self.symbols.get(name)
        real = found and resolve(found, self.typedefs)
        return real if isinstance(real, Function) else None

    def function_behind(self, pointer: Type | None) -> Function | None:
        target = pointer and pointee(pointer, self.typedefs)
        return target if isinstance(target, Function) else None

    def members(self) -> Iterator[Member]:
        for structure, members in self.structures.items():
            for name, type_ in members.items():
                if structure.startswith("struct ") and (function := self.function_behind(type_)):
                    yield Member(structure, name, function)

    def other_pointers(self) -> Iterator[Function]:
        """The prototypes behind typedefs, variables and parameters."""
        for type_ in (*self.typedefs.values(), *self.symbols.values()):
            inner = [p.type for p in type_.parameters] if isinstance(type_, Function) else [type_]
            yield from filter(None, map(self.function_behind, inner))
