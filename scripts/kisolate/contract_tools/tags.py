# SPDX-License-Identifier: GPL-2.0
"""A prototype's kCFI tag, as gcc/type_tag.cpp derives it."""

import struct

from .prototypes import (
    Array,
    Function,
    Named,
    Pointer,
    Type,
    Typedefs,
    decay,
    resolve,
    unqualified,
)

_BUILTINS = {
    "void": "v",
    "_Bool": "b",
    "char": "c",
    "signed char": "a",
    "unsigned char": "h",
    "short": "s",
    "unsigned short": "t",
    "int": "i",
    "unsigned int": "j",
    "long": "l",
    "unsigned long": "m",
    "long long": "x",
    "unsigned long long": "y",
    "__int128": "n",
    "unsigned __int128": "o",
    "float": "f",
    "double": "d",
    "long double": "e",
}
_QUALIFIERS = {"restrict": "r", "volatile": "V", "const": "K"}
_DIGITS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_ENDBR = (0xFA1E0FF3, 0xFB1E0FF3)

_MASK = 2**64 - 1
_P1, _P2, _P3 = 0x9E3779B185EBCA87, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9
_P4, _P5 = 0x85EBCA77C2B2AE63, 0x27D4EB2F165667C5


def _rotate(value: int, bits: int) -> int:
    value &= _MASK
    return (value << bits | value >> 64 - bits) & _MASK


def _round(accumulator: int, word: int) -> int:
    return _rotate(accumulator + word * _P2, 31) * _P1 & _MASK


def xxhash64(data: bytes) -> int:
    """With a seed of 0."""
    stripes, words = len(data) // 32 * 32, len(data) // 8 * 8
    state = _P5
    if stripes:
        lanes = [_P1 + _P2, _P2, 0, -_P1]
        for stripe in struct.iter_unpack("<4Q", data[:stripes]):
            lanes = list(map(_round, lanes, stripe))
        state = sum(map(_rotate, lanes, (1, 7, 12, 18)))
        for lane in lanes:
            state = (state ^ _round(0, lane)) * _P1 + _P4
    state += len(data)
    for (word,) in struct.iter_unpack("<Q", data[stripes:words]):
        state = _rotate(state ^ _round(0, word), 27) * _P1 + _P4
    rest = data[words:]
    if len(rest) >= 4:
        state = _rotate(state ^ int.from_bytes(rest[:4], "little") * _P1, 23) * _P2 + _P3
        rest = rest[4:]
    for byte in rest:
        state = _rotate(state ^ byte * _P5, 11) * _P1
    state &= _MASK
    state = (state ^ state >> 33) * _P2 & _MASK
    state = (state ^ state >> 29) * _P3 & _MASK
    return state ^ state >> 32


def _back_reference(index: int) -> str:
    """S_, then S0_ to SZ_, S10_ and so on."""
    digits, rest = "", index - 1
    while index and (rest or not digits):
        rest, digit = divmod(rest, len(_DIGITS))
        digits = _DIGITS[digit] + digits
    return f"S{digits}_"


def _mangle(type_: Type, typedefs: Typedefs, seen: list[str]) -> tuple[str, str]:
    """As the Itanium C++ ABI does: in full, and with references to the types in @seen."""
    type_ = resolve(type_, typedefs)
    parts: list[Type] = []
    suffix = ""
    match type_:
        case Named() | Pointer() if type_.qualifiers:
            prefix = "".join(c for word, c in _QUALIFIERS.items() if word in type_.qualifiers)
            parts = [unqualified(type_)]
        case Named(name) if name in _BUILTINS:
            return _BUILTINS[name], _BUILTINS[name]
        case Named(name):
            tag = name.rpartition(" ")[2]
            prefix = f"{len(tag)}{tag}"
        case Pointer(target):
            prefix, parts = "P", [target]
        case Array(element, length):
            prefix, parts = f"A{length}_", [element]
        case Function(result, parameters, is_variadic):
            prefix, suffix = "F", "zE" if is_variadic else "E" if parameters else "vE"
            parts = [result, *(decay(resolve(p.type, typedefs), typedefs) for p in parameters)]

    spellings = [_mangle(part, typedefs, seen) for part in parts]
    full, short = (prefix + "".join(s[which] for s in spellings) + suffix for which in (0, 1))
    if full in seen:
        return full, _back_reference(seen.index(full))
    seen.append(full)
    return full, short


def tag_of(prototype: Function, typedefs: Typedefs) -> int:
    tag = xxhash64(f"_ZTS{_mangle(prototype, typedefs, [])[1]}".encode()) % 2**32
    return tag + (tag in _ENDBR or -tag % 2**32 in _ENDBR)
