# SPDX-License-Identifier: GPL-2.0
"""What a contract's clauses do, with their helpers and macros followed down to the actions.

Conditions are passed over, so each effect is one that the contract may have.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from .catalog import Catalog, Contract, Helper, Kind
from .declarations import Declarations
from .parser import read_parameter
from .prototypes import (
    Array,
    Named,
    Pointer,
    Type,
    is_structure,
    pointee,
    resolve,
    spell,
    unqualified,
)
from .text import NAME, arguments_at, substitute

RUNS_AS, NEEDS, WRITES, BORROWS = "runs as", "needs", "may write", "is lent"
GETS, CALLS, LOSES, WIDE = "gets", "may call", "loses", "WIDE"
INSTEAD = "goes to"
VERBS = (RUNS_AS, NEEDS, INSTEAD, WRITES, BORROWS, GETS, CALLS, LOSES, WIDE)

# For each action: the verb, and the words for it. Numbers stand for its arguments.
_ACTIONS = {
    "act_for": (RUNS_AS, "the holder of REF({0}, {1})"),
    "__act_for": (RUNS_AS, "{0}"),
    "act_for_new": (RUNS_AS, "a new principal, with REF({0}, {1})"),
    "__act_for_new": (RUNS_AS, "a new principal, with REF({0}, {1})"),
    "act_for_caller": (RUNS_AS, "the principal whose import makes this callback"),
    "kisolate_instance_create": (RUNS_AS, "a new principal, for {1}"),
    "kisolate_act_as": (RUNS_AS, "{0}"),
    "check_ref": (NEEDS, "REF({0}, {1})"),
    "__require_ref": (NEEDS, "REF({1}, {2})"),
    "__require_named_ref": (NEEDS, "REF({1}, {3})"),
    "check_write": (NEEDS, "WRITE({0}, {1})"),
    "check_lasting_write": (NEEDS, "WRITE({0}, {1}), and not on the stack"),
    "check_object": (NEEDS, "WRITE(*{0})"),
    "check_call": (NEEDS, "CALL({0})"),
    "require": (NEEDS, "{2}"),
    "check_callee": (CALLS, "the pointer, if {0}"),
    "give_ref": (GETS, "REF({0}, {1})"),
    "__give_ref": (GETS, "REF({0}, {1})"),
    "kisolate_give_ref": (GETS, "REF({1}, {2})"),
    "give_call": (GETS, "REF(call, {0})"),
    "take_ref": (LOSES, "REF({0}, {1}), which it needs"),
    "try_take_ref": (LOSES, "REF({0}, {1})"),
    "kisolate_take_ref": (LOSES, "REF({1}, {2})"),
    "drop_ref": (LOSES, "REF({0}, {1})"),
    "revoke_field": (LOSES, "{0}"),
    "revoke_fields": (LOSES, "fields of *{0}"),
    "hold": (LOSES, "*{1}, while the core holds it"),
    "release": (WRITES, "*{1} again"),
    "lend_pages": (BORROWS, "{1} pages of {0}"),
    "kisolate_give_extent": (WRITES, "the buffer at {1}"),
    "reach_all_instances": (WIDE, "reaches what any instance holds"),
    "reach_group": (WIDE, "reaches what the instances of its group hold"),
    "share_allocations": (WIDE, "its allocations go to the shared principal"),
    "DRAFT": (WIDE, "it is a draft"),
}
# Those that grant a range: the verb, and the number of the argument that is its start.
_RANGES = {
    "give_write": (WRITES, 0),
    "give_object": (WRITES, 1),
    "kisolate_give_write": (WRITES, 1),
    "kisolate_give_object": (WRITES, 1),
    "lend": (BORROWS, 0),
    "__lend": (BORROWS, 0),
    "lend_while": (BORROWS, 2),
}
# A loan of no bytes is one of a REF. These arguments are its type and its object.
_LENT_REFS = {"__lend": (2, 3), "lend_while": (0, 1)}
_REVOCATIONS = ("kisolate_revoke_write", "kisolate_forget")
# The first argument of these is the principal that gets something.
_FOR_ANYONE = ("kisolate_give_write", "kisolate_give_object", "kisolate_give_ref")
_ME = re.compile(r"__me\(\)|__heir\(\)|kisolate_current_principal\(\)")
# What the runtime may have that grants, and that the tables above do not know.
_OTHER_GRANT = re.compile(r"_*kisolate_\w*(give|lend|grant|share|reach|release)\w*")
_RUNTIME_CALL = re.compile(r"_*kisolate_\w+\(")
_SILENT = ("has_ref", "holder_of", "__me", "end_reach", "end_loans")

_PATH = re.compile(r"\w+(?:(?:->|\.)\w+|\[[^][]*\])*")
_STEP = re.compile(r"(?:->|\.)(\w+)|\[[^][]*\]")
_LOCAL_TYPE = r"(?:struct|union) \w+ \**|(?:char|int|long|[su]\d+|\w+_t) \*+"
_LOCAL = re.compile(rf"\b((?:const )?(?:{_LOCAL_TYPE})) ?(?:const )?(\w+)(?= ?[=;,])")
_PRINCIPAL = re.compile(r"struct kisolate_principal \*(\w+) = ([^;,]+);")
_REF_TYPE = re.compile(
    r"\b((?:(?:has|check|give|take|try_take|drop)_ref|act_for|act_for_new|holder_of|hold|release"
    r"|give_object|lend_while|__TYPE_AND_KEY)\()"
)
_FLAT = r"(?:[^()]|\([^()]*\))*"
_SIZEOF = re.compile(rf"sizeof\(({_FLAT})\)")
_CALL = re.compile(rf"(\w+)\({_FLAT}\)")
_REST = re.compile(r"sizeof\([^()]*\) - offsetof(?:end)?\((.*), (.*)\)")
_TABLE_ENTRY = re.compile(r"(.*) \+ (\w+)\[\w+\]\.offset")
_GROUPING = r"(?<![\w)\]])\("
_CLUTTER = (
    (r"\((?:const )?(?:void|char|u8)(?: __\w+)* \*\) ?|KISOLATE_REF_|\*&", ""),
    (rf"kisolate_ref_key\(\w+, ({_FLAT})\)", r"\1"),
    (rf"{_GROUPING}(&?{_CALL.pattern}(?:->[\w.]+)?)\)", r"\1"),
    (rf"{_GROUPING}&({_PATH.pattern})\)->", r"\1."),
    (rf"{_GROUPING}(&?{_PATH.pattern})\)(?! ?[\w(&])", r"\1"),
)
# These say nothing of how an effect came about.
_NOTATION = (
    *("before", "after", "principal", "principal_is", "answer", "insist"),
    *("give_field", "lend_field", "lend_object", "lend_ref", "lend_ref_with", "FIELD"),
)


@dataclass(frozen=True)
class Effect:
    verb: str
    text: str
    # The helpers and macros on the way to it.
    via: tuple[str, ...] = field(default=(), compare=False)


def _tidy(expression: str) -> str:
    """Takes off what macros and casts add."""
    text = expression
    for pattern, replacement in _CLUTTER:
        text = re.sub(pattern, replacement, text)
    return text if text == expression else _tidy(text)


def _extent(start: str, size: str) -> str:
    start, size = _tidy(start), _tidy(size)
    measured = _SIZEOF.fullmatch(size)
    if measured and (start == f"&{measured[1]}" or f"*{start}" == measured[1]):
        return measured[1]
    return f"{start}, {size} bytes"


def _for(principal: str, effects: Iterable[Effect]) -> Iterator[Effect]:
    """The same effects on another principal. Every instance may use what the shared one has."""
    is_shared = "shared" in principal
    whom = "the shared principal" if is_shared else principal
    for effect in effects:
        yield replace(effect, text=f"{effect.text}, for {whom}")
        if is_shared and effect.verb in (WRITES, GETS, CALLS):
            yield replace(effect, verb=WIDE, text=f"every instance {effect.verb} {effect.text}")


@dataclass(frozen=True)
class _Scope:
    """@types go by the text of an expression, since a helper's parameters have been replaced."""

    catalog: Catalog
    known: Declarations
    types: dict[str, Type]
    via: tuple[str, ...] = ()

    def effect(self, verb: str, text: str) -> Effect:
        return Effect(verb, _tidy(text), self.via)

    def type_of(self, expression: str) -> Type | None:
        if expression in self.types:
            return self.types[expression]
        if expression.startswith(("&", "*")):
            inner = self.type_of(expression[1:])
            if inner is None or expression[0] == "&":
                return inner and Pointer(inner)
            return pointee(inner, self.known.typedefs)
        if call := _CALL.fullmatch(expression):
            function = self.known.function(call[1])
            return function and function.result
        steps = list(_STEP.finditer(expression))
        if not steps or steps[-1].end() != len(expression):
            return None
        outer = self.type_of(expression[: steps[-1].start()])
        outer = outer and (
            pointee(outer, self.known.typedefs) or resolve(outer, self.known.typedefs)
        )
        if not steps[-1][1]:
            return outer
        members = self.known.structures.get(outer.name, {}) if isinstance(outer, Named) else {}
        return members.get(steps[-1][1])

    def _structure(self, type_: Type | None) -> str:
        """A typedef such as atomic_t stands for a single value, but an array of them does not."""
        while isinstance(type_, Array):
            type_ = resolve(type_.element, self.known.typedefs)
        is_one = isinstance(type_, Named) and is_structure(type_)
        return spell(unqualified(type_)).removesuffix(" <nameless>") if type_ and is_one else ""

    def _range(self, verb: str, start: str, size: str) -> Iterator[Effect]:
        start, size = _tidy(start), _tidy(size)
        entry = _TABLE_ENTRY.fullmatch(start)
        if entry and (table := self.catalog.field_tables.get(entry[2])):
            yield from self._fields(verb, entry[1], list(self._spread(table)))
            return
        what, measured = _extent(start, size), _SIZEOF.fullmatch(size)
        yield self.effect(verb, what)
        if verb == LOSES:
            return

        pointer = self.type_of(start)
        structure = self._structure(pointer and pointee(pointer, self.known.typedefs))
        if measured:
            type_ = self.type_of(measured[1])
            if type_ is None and measured[1].startswith(("struct ", "union ", "*")):
                yield self.effect(WIDE, f"{verb} all of {what}")
            elif structure := self._structure(type_):
                yield self.effect(WIDE, f"{verb} a whole {structure}: {what}")
        elif rest := _REST.fullmatch(size):
            yield self.effect(WIDE, f"{verb} a {rest[1]} from {rest[2]} to its end")
        elif structure and not size.isdigit():
            yield self.effect(WIDE, f"{verb} a {structure} from its start: {what}")

    def _fields(self, verb: str, pointer: str, fields: list[str]) -> Iterator[Effect]:
        for item in fields:
            member = re.fullmatch(r"KISOLATE_FIELD\((.*), (.*)\)", item)
            call = _CALL.fullmatch(item)
            if member and (structure := read_parameter(member[1])):
                self.types[_tidy(pointer)] = Pointer(structure.type)
                path = f"({pointer})->{member[2]}"
                yield from self._range(verb, f"&{_tidy(path)}", f"sizeof({_tidy(path)})")
            elif call and call[1] not in self.via and call[1] in self.catalog.macros:
                arguments = arguments_at(item, call.end(1))[0]
                items = [macro.expand(arguments) for macro in self.catalog.macros[call[1]]]
                yield from replace(self, via=(*self.via, call[1]))._fields(verb, pointer, items)
            elif item.startswith("{"):
                offset, size = (*arguments_at(item, 0)[0], "", "")[:2]
                yield from self._range(verb, f"{pointer} + {offset}", size)
            else:
                yield self.effect(verb, f"{item} of *{pointer}")

    def _spread(self, arguments: list[str], depth: int = 8) -> Iterator[str]:
        """A macro such as FIELD() can stand for several arguments."""
        for argument in arguments:
            call = re.match(r"(\w+)(\(|$)", argument)
            inner, end = arguments_at(argument, call.end() - 1) if call and call[2] else ([], 0)
            macros = self.catalog.macros.get(call[1], []) if call and depth else []
            parts = [p for m in macros for p in arguments_at(f"({m.expand(inner)})", 0)[0]]
            if len(parts) > len(macros) and end in (0, len(argument)):
                yield from self._spread(parts, depth - 1)
            else:
                yield argument

    def _action(self, name: str, arguments: list[str]) -> Iterator[Effect]:
        padded = [*arguments, *["?"] * 4]
        if name in _FOR_ANYONE and not _ME.fullmatch(padded[0]):
            yield from _for(padded[0], self._action(name, ["__me()", *arguments[1:]]))
        elif name in _LENT_REFS and padded[_RANGES[name][1] + 1] == "0":
            type_, object_ = (padded[number] for number in _LENT_REFS[name])
            yield self.effect(BORROWS, f"REF({type_}, {object_})")
        elif name in _RANGES:
            verb, start = _RANGES[name]
            yield from self._range(verb, padded[start], padded[start + 1])
            type_ = padded[0 if name == "give_object" else 3]
            if name.endswith("give_object") and type_ != "KISOLATE_NO_REF":
                yield self.effect(GETS, f"REF({type_}, {padded[1]})")
        elif name in _REVOCATIONS:
            yield from self._range(LOSES, padded[0], padded[1])
        elif name == "give_fields":
            yield from self._fields(WRITES, padded[0], arguments[1:])
        elif name in _ACTIONS:
            verb, words = _ACTIONS[name]
            effect = self.effect(verb, words.format(*padded).replace('" "', ""))
            if verb == GETS and effect.text.startswith("REF(call, "):
                function = effect.text.removeprefix("REF(call, ")[:-1]
                yield self.effect(CALLS, function)
                effect = self.effect(WIDE, f"CALL, with any arguments, for {function}")
            yield effect
        else:
            yield self.effect(GETS, f"what {name}({', '.join(arguments)}) grants")

    def _helper(self, name: str, helper: Helper, arguments: list[str]) -> Iterator[Effect]:
        values, types = {}, dict(self.types)
        for index, parameter in enumerate(helper.parameters):
            value = _tidy(arguments[index]) if index < len(arguments) else parameter.name
            if _PATH.fullmatch(value) or re.fullmatch(r"sizeof\([^()]*\)|\w+\([\w, ]*\)", value):
                values[parameter.name] = value
            elif _PATH.fullmatch(value.removeprefix("&")):
                values[parameter.name] = f"({value})"
            else:
                value = parameter.name
                types[value] = parameter.type
            if self._structure(pointee(parameter.type, self.known.typedefs)):
                types[value] = parameter.type
                if value.startswith("&") and isinstance(parameter.type, Pointer):
                    types[value[1:]] = parameter.type.target
        body = " ".join(helper.body.split())
        for declared, local in _LOCAL.findall(body):
            if found := read_parameter(declared):
                types[local] = found.type
        for local, value in _PRINCIPAL.findall(body):
            values[local] = substitute(value, values)
        # In give_ref(page, page), only the second is the parameter.
        body = substitute(_REF_TYPE.sub(r"\1KISOLATE_REF_", body), values)
        yield from replace(self, types=types, via=(*self.via, name)).walk(body)

    def _call(self, name: str, arguments: list[str] | None) -> Iterator[Effect]:
        """@arguments is None where the name is only mentioned."""
        catalog = self.catalog
        is_action = name in (*_ACTIONS, *_RANGES, *_REVOCATIONS, "give_fields")
        is_defined = name in catalog.macros or name in catalog.helpers
        if name == "as_shared" and arguments is not None:
            yield from _for("shared", self.walk(", ".join(arguments)))
            return
        if name == "answer" and arguments and (runtime := _RUNTIME_CALL.match(arguments[0])):
            yield self.effect(INSTEAD, runtime[0] + ")")
        if name in _SILENT or name in self.via:
            return
        if is_action or (not is_defined and _OTHER_GRANT.fullmatch(name)):
            if arguments is not None:
                yield from self._action(name, list(self._spread(arguments)))
                yield from self.walk(", ".join(arguments))
            return

        macros = catalog.macros.get(name, [])
        for macro in macros:
            if arguments is not None or macro.parameters is None:
                text = macro.expand(arguments or [])
                if macro.parameters is None and arguments is not None:
                    text += f"({', '.join(arguments)})"
                via = self.via if name in _NOTATION else (*self.via, name)
                yield from replace(self, via=via).walk(text)
        for helper in catalog.helpers.get(name, []):
            yield from self._helper(name, helper, list(self._spread(arguments or [])))
        if arguments:
            yield from self._arguments(arguments, is_followed=is_defined)

    def _arguments(self, arguments: list[str], is_followed: bool) -> Iterator[Effect]:
        """A function that is handed to a helper is followed where the helper calls it."""
        for argument in arguments:
            if not (is_followed and argument.isidentifier()):
                yield from self.walk(argument)

    def walk(self, text: str) -> Iterator[Effect]:
        at = 0
        while match := NAME.search(text, at):
            at = match.end()
            opening = re.compile(r"\s*\(").match(text, at)
            if match[1] and opening:
                arguments, at = arguments_at(text, opening.end() - 1)
                yield from self._call(match[1], arguments)
            elif match[1]:
                yield from self._call(match[1], None)


def effects_of(contract: Contract, catalog: Catalog, known: Declarations) -> list[Effect]:
    types = {parameter.name: parameter.type for parameter in contract.parameters}
    is_named = contract.kind not in (Kind.CALLBACK, Kind.CALL_OUT)
    if prototype := known.function(contract.name) if is_named else contract.prototype(known):
        types["ret"] = prototype.result
    for declared, local in _LOCAL.findall(contract.clauses):
        if found := read_parameter(declared):
            types[local] = found.type
    effects = dict.fromkeys(_Scope(catalog, known, types).walk(contract.clauses))
    return sorted(effects, key=lambda effect: VERBS.index(effect.verb))
