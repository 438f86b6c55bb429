# SPDX-License-Identifier: GPL-2.0
"""Reads C declarations. It passes over expressions, and over whatever it does not understand."""

import re
from collections.abc import Callable
from contextlib import suppress

from .declarations import Declarations
from .prototypes import (
    BUILTIN_WORDS,
    VOID,
    Array,
    Function,
    Named,
    Parameter,
    Pointer,
    Type,
    builtin,
    qualify,
)
from .text import LITERAL

_TOKEN = re.compile(rf"{LITERAL}|\w+|\.\.\.|\S")
_SYNONYMS = {
    "__signed__": "signed",
    "__const": "const",
    "__volatile__": "volatile",
    "__restrict": "restrict",
    "__restrict__": "restrict",
    "__typeof__": "typeof",
    "__typeof": "typeof",
    "__asm__": "asm",
    "__asm": "asm",
}
_QUALIFIERS = ("const", "volatile", "restrict")
# Contracts are read without the preprocessor, so some of these are the kernel's macros.
_IGNORED = frozenset(
    ("extern", "static", "inline", "__inline", "__inline__", "register", "__extension__")
    + ("_Noreturn", "__seg_gs", "__user", "__iomem", "__percpu", "__rcu", "__force", "__bitwise")
    + ("__always_inline", "__maybe_unused", "noinline", "__must_check", "__gate", "__cold")
)
_IGNORED_CALLS = ("__attribute__", "__attribute", "asm", "_Alignas")
_TAGS = ("struct", "union", "enum")
_NAMELESS = "<nameless>"


class _NoDeclaration(Exception):
    pass


def _tokens(text: str) -> list[str]:
    tokens: list[str] = []
    depth, is_skipping = 0, False
    for token in _TOKEN.findall(text):
        token = _SYNONYMS.get(token, token)
        if is_skipping:
            depth += (token == "(") - (token == ")")
            is_skipping = depth > 0 or token != ")"
        elif token in _IGNORED_CALLS:
            is_skipping = True
        elif token not in _IGNORED:
            tokens.append(token)
    return tokens


class _Parser:
    def __init__(self, text: str, into: Declarations, file: str) -> None:
        self._tokens = _tokens(text)
        self._at = 0
        self._into, self._file = into, file
        # Those of the last structure without a tag.
        self._nameless_members: dict[str, Type] = {}

    def _peek(self, ahead: int = 0) -> str:
        return "".join(self._tokens[self._at + ahead : self._at + ahead + 1])

    def _take(self) -> str:
        if self._at >= len(self._tokens):
            raise _NoDeclaration
        self._at += 1
        return self._tokens[self._at - 1]

    def _accept(self, token: str) -> bool:
        found = self._peek() == token
        self._at += found
        return found

    def _expect(self, token: str) -> None:
        if self._take() != token:
            raise _NoDeclaration

    def _skip_to(self, *ends: str) -> str:
        start, depth = self._at, 0
        while self._peek() and (depth or self._peek() not in ends):
            token = self._take()
            depth += (token in "([{") - (token in ")]}")
        return "".join(self._tokens[start : self._at])

    def _note(self, name: str) -> None:
        if self._file:
            self._into.files.setdefault(name, self._file)

    def _members(self) -> dict[str, Type]:
        members: dict[str, Type] = {}
        while not self._accept("}"):
            start = self._at
            try:
                base = self._specifiers()
                if self._peek() == ";" and isinstance(base, Named) and _NAMELESS in base.name:
                    members |= self._nameless_members
                members |= dict(self._declarators(base))
                self._expect(";")
            except _NoDeclaration:
                self._at = start
                self._skip_to(";")
                self._take()
        return members

    def _tagged(self, keyword: str) -> Type:
        tag = self._take() if self._peek().isidentifier() else _NAMELESS
        name = f"{keyword} {tag}"
        if not self._accept("{"):
            return Named(name)
        if keyword == "enum":
            self._skip_to("}")
            self._take()
            self._note(name)
        elif tag == _NAMELESS:
            self._nameless_members = self._members()
        else:
            self._into.structures.setdefault(name, self._members())
            self._note(name)
        return Named(name)

    def _typeof(self) -> Type:
        self._expect("(")
        first = self._peek()
        found: Type
        if first in (*BUILTIN_WORDS, *_TAGS, *_QUALIFIERS) or first in self._into.typedefs:
            found = self.parameter().type
        else:
            expression = self._skip_to(")")
            found = self._into.symbols.get(expression, Named(f"typeof({expression})"))
        self._expect(")")
        return found

    def _specifiers(self) -> Type:
        words: list[str] = []
        qualifiers: list[str] = []
        found: Type | None = None
        while token := self._peek():
            if token in _QUALIFIERS:
                qualifiers.append(self._take())
            elif token in BUILTIN_WORDS:
                words.append(self._take())
            elif found or words or not token.isidentifier():
                break
            elif self._take() in _TAGS:
                found = self._tagged(token)
            else:
                found = self._typeof() if token == "typeof" else Named(token)
        if not found and not words:
            raise _NoDeclaration
        found = found or builtin(words)
        return qualify(found, qualifiers) if qualifiers else found

    def _parameters(self) -> Callable[[Type], Type]:
        parameters: list[Parameter] = []
        is_variadic = False
        while not self._accept(")"):
            is_variadic = self._accept("...")
            if not is_variadic:
                parameters.append(self.parameter())
            if self._peek() != ")":
                self._expect(",")
        real = tuple(parameter for parameter in parameters if parameter.type != VOID)
        return lambda result: Function(result, real, is_variadic)

    def _suffixes(self, base: Type) -> Type:
        if self._accept("("):
            function_of = self._parameters()
            return function_of(self._suffixes(base))
        if self._accept("["):
            length = self._skip_to("]")
            self._take()
            return Array(self._suffixes(base), length)
        return base

    def _declarator(self, base: Type) -> tuple[str, Type]:
        while self._accept("*"):
            base = Pointer(base)
            while self._peek() in _QUALIFIERS:
                base = qualify(base, [self._take()])

        inner = self._peek(1)
        is_type = inner in BUILTIN_WORDS or inner in self._into.typedefs
        is_wrapped_name = inner.isidentifier() and not is_type and self._peek(2) == ")"
        if self._peek() != "(" or not (inner in ("*", "(") or is_wrapped_name):
            name = self._take() if self._peek().isidentifier() else ""
            return name, self._suffixes(base)

        # What follows the parentheses applies first.
        self._take()
        inside = self._at
        self._skip_to(")")
        self._take()
        base = self._suffixes(base)
        end, self._at = self._at, inside
        found = self._declarator(base)
        self._at = end
        return found

    def _declarators(self, base: Type) -> list[tuple[str, Type]]:
        found = []
        while True:
            found.append(self._declarator(base))
            if self._peek() in ("=", ":"):
                self._skip_to(",", ";")
            if not self._accept(","):
                return [(name, type_) for name, type_ in found if name]

    def parameter(self) -> Parameter:
        name, type_ = self._declarator(self._specifiers())
        return Parameter(type_, name)

    def declaration(self) -> None:
        is_typedef = self._accept("typedef")
        base = self._specifiers()
        for name, type_ in self._declarators(base):
            # As for its tag, a structure without a name goes by its first typedef.
            if is_typedef and isinstance(type_, Named) and _NAMELESS in type_.name:
                type_ = Named(type_.name.replace(_NAMELESS, name), type_.qualifiers)
            table = self._into.typedefs if is_typedef else self._into.symbols
            if name not in table or _names_parameters(type_):
                table[name] = type_
            self._note(name)


def _names_parameters(type_: Type) -> bool:
    return isinstance(type_, Function) and any(parameter.name for parameter in type_.parameters)


def read_declaration(text: str, into: Declarations, file: str = "") -> None:
    with suppress(_NoDeclaration):
        _Parser(text, into, file).declaration()


def read_parameter(text: str) -> Parameter | None:
    """A type, with or without a name."""
    with suppress(_NoDeclaration):
        return _Parser(text, Declarations(), "").parameter()
    return None
