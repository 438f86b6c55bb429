# SPDX-License-Identifier: GPL-2.0
"""What a module has no contract for, and the best guess at what each of those is."""

import functools
from dataclasses import dataclass, field

from .catalog import IMPORTS, Catalog, Contract, Kind
from .declarations import Declarations, Member
from .module import Module, Routine
from .prototypes import Function, is_structure, pointee
from .tags import tag_of

# Every subsystem has callbacks that take nothing more telling than one of these.
_COMMON_STRUCTURES = ("struct device", "struct seq_file", "struct net", "struct callback_head")


@dataclass
class Group:
    """The functions that have one prototype, or that call through pointers to it.

    @members are those of that prototype, the likeliest first.
    """

    names: list[str]
    tag: int | None
    prototype: Function | None
    members: list[Member]
    is_generic: bool = False
    seems_private: bool = False


@dataclass
class Gaps:
    imports: list[str] = field(default_factory=list)
    callbacks: list[Group] = field(default_factory=list)
    exports: list[Group] = field(default_factory=list)
    calls: list[Group] = field(default_factory=list)
    # Contracts that the module needs, and that nobody has edited yet.
    drafts: list[Contract] = field(default_factory=list)


class _Finder:
    def __init__(self, module: Module, catalog: Catalog, declarations: Declarations) -> None:
        self._module, self._catalog, self._declarations = module, catalog, declarations
        self._has_tags = any(routine.tag for routine in (*module.callbacks, *module.exports))
        self._gaps = Gaps()

    def _tag(self, prototype: Function) -> int:
        return tag_of(prototype, self._declarations.typedefs)

    @functools.cached_property
    def _members(self) -> dict[int, list[Member]]:
        members: dict[int, list[Member]] = {}
        for member in self._declarations.members():
            members.setdefault(self._tag(member.prototype), []).append(member)
        return members

    @functools.cached_property
    def _other_pointers(self) -> dict[int, Function]:
        return {self._tag(found): found for found in self._declarations.other_pointers()}

    def _prototype(self, tag: int | None) -> Function | None:
        if tag is None:
            return None
        members = self._members.get(tag)
        return members[0].prototype if members else self._other_pointers.get(tag)

    @functools.cached_property
    def _by_tag(self) -> dict[tuple[Kind, int], Contract]:
        return {
            (contract.kind, self._tag(prototype)): contract
            for contract in self._catalog.contracts
            if (prototype := contract.prototype(self._declarations))
        }

    def _is_covered(self, *contracts: Contract | None) -> bool:
        found = next(filter(None, contracts), None)
        if found and found.is_draft and found not in self._gaps.drafts:
            self._gaps.drafts.append(found)
        return bool(found)

    def _identify(self, routine: Routine) -> tuple[int | None, Function | None]:
        """The tag has the last word, since two static functions can have one name."""
        prototype = self._declarations.function(routine.name)
        if prototype and routine.tag in (None, self._tag(prototype)):
            return self._tag(prototype), prototype
        return routine.tag, self._prototype(routine.tag)

    def _is_generic(self, prototype: Function) -> bool:
        targets = [pointee(p.type, self._declarations.typedefs) for p in prototype.parameters]
        names = {getattr(target, "name", "") for target in targets if is_structure(target)}
        return not names.difference(_COMMON_STRUCTURES)

    def _group(self, names: list[str], tag: int | None, prototype: Function | None) -> Group:
        members = list(self._members.get(tag, [])) if tag else []
        prototype = prototype or self._prototype(tag)
        return Group(names, tag, prototype, members, not prototype or self._is_generic(prototype))

    def _rank_for_callbacks(self, group: Group) -> None:
        known = self._declarations
        assigned = {known.assigned.get(name) for name in group.names}

        def rank(member: Member) -> tuple[bool, ...]:
            return (
                member.name not in assigned,
                member.structure in known.own,
                not any(name.endswith(member.name) for name in group.names),
                not any(member.name.partition("_")[2] in name.split("_") for name in group.names),
                not member.structure.endswith(("ops", "operations")),
            )

        group.members.sort(key=rank)
        is_own = bool(group.members) and group.members[0].structure in known.own
        if self._has_tags:
            is_called = group.tag in self._module.indirect_calls
            group.seems_private = is_called and (is_own or not group.members)
        else:
            group.seems_private = is_own and bool(self._module.indirect_calls)

    def _find_callbacks(self) -> None:
        groups: dict[int | str, Group] = {}
        for routine in self._module.callbacks:
            tag, prototype = self._identify(routine)
            named = self._catalog.named(routine.name, Kind.ENTRY)
            typed = self._by_tag.get((Kind.CALLBACK, tag or 0))
            if self._is_covered(*named, typed, *self._catalog.named(routine.name, Kind.PRIVATE)):
                continue
            if all(routine.name not in export.names for export in self._gaps.exports):
                group = groups.setdefault(tag or routine.name, self._group([], tag, prototype))
                group.names.append(routine.name)
        self._gaps.callbacks = list(groups.values())
        for group in self._gaps.callbacks:
            self._rank_for_callbacks(group)

    def _find_calls(self) -> None:
        known = self._declarations
        inside = {routine.tag for routine in self._module.callbacks}
        for tag, callers in self._module.indirect_calls.items():
            if self._is_covered(self._by_tag.get((Kind.CALL_OUT, tag or 0))):
                continue
            group = self._group(callers, tag, None)
            group.members.sort(key=lambda m: (m.name not in known.called, m.structure in known.own))
            group.seems_private = tag is not None and tag in inside
            is_own = not group.members or group.members[0].structure in known.own
            # One of its own tables, with one of its own functions in it.
            if not (group.seems_private and is_own):
                self._gaps.calls.append(group)

    def find(self) -> Gaps:
        catalog, gaps = self._catalog, self._gaps
        for name in sorted(self._module.imports):
            if not self._is_covered(*reversed(catalog.named(name, *IMPORTS))):
                gaps.imports.append(name)
        for routine in self._module.exports:
            if not self._is_covered(*catalog.named(routine.name, Kind.ENTRY, Kind.UNEXPORT)):
                gaps.exports.append(Group([routine.name], *self._identify(routine), []))
        self._find_callbacks()
        self._find_calls()
        return gaps

    def find_lost(self) -> Gaps:
        """A confined module had all that it needs. Its symbols are now its gates' as well."""
        exports = {routine.name for routine in self._module.exports}
        for kind, name in self._module.contracts():
            kinds = IMPORTS if kind in IMPORTS else (kind,)
            if self._is_covered(*self._catalog.named(name, *kinds)) or kind == Kind.REFINE:
                continue
            if kind in IMPORTS:
                self._gaps.imports.append(name)
                continue
            member = (
                m for m in self._declarations.members() if f"{m.structure[7:]}_{m.name}" == name
            )
            members = list(member) if kind in (Kind.CALLBACK, Kind.CALL_OUT) else []
            prototype = members[0].prototype if members else self._declarations.function(name)
            group = Group([name], None, prototype, members, seems_private=kind == Kind.PRIVATE)
            if kind == Kind.CALL_OUT:
                self._gaps.calls.append(group)
            elif kind == Kind.UNEXPORT or (kind == Kind.ENTRY and name in exports):
                self._gaps.exports.append(group)
            else:
                self._gaps.callbacks.append(group)
        return self._gaps


def find_gaps(module: Module, catalog: Catalog, declarations: Declarations) -> Gaps:
    finder = _Finder(module, catalog, declarations)
    return finder.find_lost() if module.is_confined else finder.find()
