# SPDX-License-Identifier: GPL-2.0
"""Types from BTF. A module's goes on where its kernel's ends, and means nothing without that."""

import functools
import struct
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

from coverage_report import InputError

from .compression import as_elf, read_file, section_content, unpack
from .declarations import Declarations
from .prototypes import VOID, Array, Function, Named, Parameter, Pointer, Type, builtin, qualify

_MAGIC = b"\x9f\xeb"
_HEADER = struct.Struct("<4x5I")
_TYPE = struct.Struct("<3I")
_INT, _PTR, _ARRAY, _STRUCT, _UNION, _ENUM, _FWD, _TYPEDEF, _VOLATILE, _CONST = range(1, 11)
_RESTRICT, _FUNC, _PROTO, _VAR, _DATASEC, _FLOAT, _DECL_TAG, _TYPE_TAG, _ENUM64 = range(11, 20)
_EXTRA_BYTES = {_INT: 4, _ARRAY: 12, _VAR: 4, _DECL_TAG: 4}
_ITEM_BYTES = {_STRUCT: 12, _UNION: 12, _ENUM: 8, _PROTO: 8, _DATASEC: 12, _ENUM64: 12}
_KEYWORDS = {_STRUCT: "struct", _UNION: "union", _ENUM: "enum", _ENUM64: "enum"}
_QUALIFIERS = {_VOLATILE: "volatile", _CONST: "const", _RESTRICT: "restrict"}

# Damage can make a type part of itself. Real types stay far below these.
_MAX_DEPTH, _MAX_PARTS, _MAX_NAME = 64, 4096, 1024

# Documentation/arch/x86/boot.rst
_BOOT_MAGIC, _SETUP_SECTORS, _PAYLOAD, _SECTOR = slice(0x202, 0x206), 0x1F1, 0x248, 512

_T = TypeVar("_T")


class _Record(NamedTuple):
    kind: int
    name: str
    has_flag: bool
    target: int
    items: bytes


def _parts(record: _Record) -> list[int]:
    """The types that are spelled out where this one is."""
    if record.kind == _ARRAY:
        return [_TYPE.unpack(record.items)[0]]
    if record.kind == _PROTO:
        return [record.target, *(type_ for _, type_ in struct.iter_unpack("<2I", record.items))]
    return [record.target] if record.kind in (_PTR, _TYPE_TAG, *_QUALIFIERS) else []


class _Lazy(Mapping[str, _T]):
    """A kernel has a hundred thousand types, and few of them are asked for."""

    def __init__(self, convert: Callable[[int], _T]) -> None:
        self.numbers: dict[str, int] = {}
        self._convert = functools.cache(convert)

    def __getitem__(self, name: str) -> _T:
        return self._convert(self.numbers[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self.numbers)

    def __len__(self) -> int:
        return len(self.numbers)


class Btf:
    def __init__(self, path: Path, data: bytes, base: "Btf | None" = None) -> None:
        self._path = path
        self._records: list[_Record] = (
            list(base._records) if base else [_Record(0, "", False, 0, b"")]
        )
        self._strings: bytes = base._strings if base else b""
        self._converted = functools.cache(self._convert)
        self.symbols, self.typedefs = _Lazy(self._declared), _Lazy(self._declared)
        self.structures = _Lazy(self._members)
        try:
            self._read(data)
        except (struct.error, ValueError) as error:
            raise self._damaged() from error

    def add_to(self, declarations: Declarations) -> None:
        declarations.fall_back_on(self.symbols, self.typedefs, self.structures)

    def _damaged(self) -> InputError:
        return InputError(f"{self._path}: its BTF is damaged, or is for another kernel")

    def _name(self, offset: int) -> str:
        name = self._strings[offset : offset + _MAX_NAME].partition(b"\0")[0]
        return name.decode(errors="replace")

    def _read(self, data: bytes) -> None:
        header, types, types_size, strings, strings_size = _HEADER.unpack_from(data)
        if not data.startswith(_MAGIC) or header + strings + strings_size > len(data):
            raise ValueError
        self._strings += data[header + strings :][:strings_size]
        at = header + types
        while at < header + types + types_size:
            name_offset, info, target = _TYPE.unpack_from(data, at)
            kind, name = info >> 24 & 0x1F, self._name(name_offset)
            size = _EXTRA_BYTES.get(kind, 0) + _ITEM_BYTES.get(kind, 0) * (info & 0xFFFF)
            at += _TYPE.size + size
            if at > len(data):
                raise ValueError
            if kind in (_FUNC, _VAR):
                self.symbols.numbers.setdefault(name, len(self._records))
            elif kind == _TYPEDEF:
                self.typedefs.numbers.setdefault(name, len(self._records))
            elif kind in (_STRUCT, _UNION) and name:
                self.structures.numbers.setdefault(f"{_KEYWORDS[kind]} {name}", len(self._records))
            self._records.append(
                _Record(kind, name, bool(info >> 31), target, data[at - size : at])
            )

    def _record(self, number: int) -> _Record:
        if number >= len(self._records):
            raise self._damaged()
        return self._records[number]

    def _check_size(self, number: int, parts_of: Callable[[_Record], list[int]]) -> None:
        due, count = [(number, 0)], 0
        while due:
            number, depth = due.pop()
            parts = parts_of(self._record(number))
            count += len(parts)
            if depth > _MAX_DEPTH or count > _MAX_PARTS:
                raise self._damaged()
            due += ((part, depth + 1) for part in parts)

    def _type(self, number: int) -> Type:
        self._check_size(number, _parts)
        return self._converted(number)

    def _nameless_members(self, record: _Record) -> list[int]:
        nameless = (type_ for name, type_, _ in _TYPE.iter_unpack(record.items) if not name)
        return [type_ for type_ in nameless if self._record(type_).kind in (_STRUCT, _UNION)]

    def _declared(self, number: int) -> Type:
        """As for its tag, a structure without a name goes by its typedef."""
        record = self._record(number)
        target = self._record(record.target)
        if record.kind == _TYPEDEF and target.kind in _KEYWORDS and not target.name:
            return Named(f"{_KEYWORDS[target.kind]} {record.name}")
        return self._type(record.target)

    def _members(self, number: int) -> dict[str, Type]:
        self._check_size(number, self._nameless_members)
        members = {}
        for name, type_, _ in _TYPE.iter_unpack(self._record(number).items):
            if name:
                members[self._name(name)] = self._type(type_)
            elif self._record(type_).kind in (_STRUCT, _UNION):
                members |= self._members(type_)
        return members

    def _convert(self, number: int) -> Type:
        kind, name, has_flag, target, items = self._record(number)
        if kind in (_INT, _FLOAT):
            return builtin(name.split())
        if kind == _PTR:
            return Pointer(self._converted(target))
        if kind == _ARRAY:
            element, _, length = _TYPE.unpack(items)
            return Array(self._converted(element), str(length))
        if kind in _KEYWORDS:
            return Named(f"{_KEYWORDS[kind]} {name or '<nameless>'}")
        if kind == _FWD:
            return Named(f"{'union' if has_flag else 'struct'} {name}")
        if kind == _TYPEDEF:
            return Named(name)
        if kind in _QUALIFIERS:
            return qualify(self._converted(target), [_QUALIFIERS[kind]])
        if kind == _TYPE_TAG:
            return self._converted(target)
        if kind == _PROTO:
            pairs = list(struct.iter_unpack("<2I", items))
            parameters = tuple(Parameter(self._converted(t), self._name(n)) for n, t in pairs if t)
            return Function(self._converted(target), parameters, len(parameters) < len(pairs))
        return VOID


def kernel_btf(path: Path) -> Btf | None:
    """From vmlinux, a bzImage, or a file such as /sys/kernel/btf/vmlinux."""
    data = read_file(path)
    if data[_BOOT_MAGIC] == b"HdrS":
        start = (data[_SETUP_SECTORS] + 1) * _SECTOR
        data = data[start + int.from_bytes(data[_PAYLOAD : _PAYLOAD + 4], "little") :]
    data = unpack(path, data)
    if data.startswith(b"\x7fELF"):
        data = section_content(as_elf(path, data), ".BTF") or b""
    return Btf(path, data) if data.startswith(_MAGIC) else None
