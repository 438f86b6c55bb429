# SPDX-License-Identifier: GPL-2.0
"""C types, and how they are spelt."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Named:
    """Such as "unsigned long", "struct sock", or the name of a typedef."""

    name: str
    qualifiers: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Pointer:
    target: "Type"
    qualifiers: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Array:
    element: "Type"
    length: str


@dataclass(frozen=True)
class Parameter:
    type: "Type"
    name: str = ""


@dataclass(frozen=True)
class Function:
    result: "Type"
    parameters: tuple[Parameter, ...]
    is_variadic: bool = False


Type = Named | Pointer | Array | Function
Typedefs = Mapping[str, Type]

VOID = Named("void")
BUILTIN_WORDS = frozenset(
    ("void", "char", "short", "int", "long", "signed", "unsigned", "_Bool", "__int128")
    + ("float", "double")
)


def builtin(words: Iterable[str]) -> Named:
    """One spelling for "long unsigned int" and its like."""
    words = list(words)
    size = [word for word in words if word not in ("signed", "unsigned", "int")] or ["int"]
    if "unsigned" in words or ("signed" in words and size == ["char"]):
        size.insert(0, "unsigned" if "unsigned" in words else "signed")
    return Named(" ".join(size))


def qualify(type_: Type, qualifiers: Iterable[str]) -> Type:
    match type_:
        case Named() | Pointer():
            return replace(type_, qualifiers=type_.qualifiers.union(qualifiers))
        case Array():
            return Array(qualify(type_.element, qualifiers), type_.length)
    return type_


def unqualified(type_: Type) -> Type:
    return replace(type_, qualifiers=frozenset()) if isinstance(type_, Named | Pointer) else type_


def resolve(type_: Type, typedefs: Typedefs) -> Type:
    """Looks through the typedefs at the top of a type."""
    seen = set()
    while isinstance(type_, Named) and type_.name in typedefs and type_.name not in seen:
        seen.add(type_.name)
        type_ = qualify(typedefs[type_.name], type_.qualifiers)
    return type_


def decay(type_: Type, typedefs: Typedefs) -> Type:
    """What a parameter of this type really is."""
    match resolve(type_, typedefs):
        case Array(element):
            return Pointer(element)
        case Function():
            return Pointer(type_)
    return unqualified(type_)


def pointee(type_: Type, typedefs: Typedefs) -> Type | None:
    real = resolve(decay(type_, typedefs), typedefs)
    return resolve(real.target, typedefs) if isinstance(real, Pointer) else None


def is_structure(type_: Type | None) -> bool:
    return isinstance(type_, Named) and type_.name.startswith(("struct ", "union "))


def names_in(type_: Type) -> Iterator[str]:
    match type_:
        case Named(name):
            yield name
        case Pointer(inner) | Array(inner):
            yield from names_in(inner)
        case Function(result, parameters):
            for inner in (result, *(parameter.type for parameter in parameters)):
                yield from names_in(inner)


def spell(type_: Type, declarator: str = "") -> str:
    match type_:
        case Named(name, qualifiers):
            return " ".join([*sorted(qualifiers), name, declarator]).rstrip()
        case Pointer(target, qualifiers):
            inner = "*" + " ".join([*sorted(qualifiers), declarator]).rstrip()
            return spell(target, f"({inner})" if isinstance(target, Array | Function) else inner)
        case Array(element, length):
            return spell(element, f"{declarator}[{length}]")
        case Function(result, parameters, is_variadic):
            words = [spell(parameter.type) for parameter in parameters] + ["..."] * is_variadic
            return spell(result, f"{declarator}({', '.join(words) or 'void'})")
