# SPDX-License-Identifier: GPL-2.0
"""The formats that modules and kernel images are compressed in."""

import ctypes
import lzma
import tempfile
import zlib
from pathlib import Path

from coverage_report import InputError
from coverage_report.elf import Elf

_CHUNK = 1 << 20
_GZIP_WINDOW = 16 + zlib.MAX_WBITS


class _Buffer(ctypes.Structure):
    """ZSTD_inBuffer and ZSTD_outBuffer."""

    _fields_ = [("data", ctypes.c_char_p), ("size", ctypes.c_size_t), ("used", ctypes.c_size_t)]


def _unzstd(data: bytes) -> bytes:
    """Python has no module for it, but binutils and kmod bring the library."""
    zstd = ctypes.CDLL("libzstd.so.1")
    zstd.ZSTD_createDStream.restype = ctypes.c_void_p
    zstd.ZSTD_decompressStream.restype = ctypes.c_size_t
    stream = ctypes.c_void_p(zstd.ZSTD_createDStream())
    room = ctypes.create_string_buffer(_CHUNK)
    source, parts = _Buffer(data, len(data), 0), []
    try:
        while True:
            target = _Buffer(ctypes.cast(room, ctypes.c_char_p), _CHUNK, 0)
            due = zstd.ZSTD_decompressStream(stream, ctypes.byref(target), ctypes.byref(source))
            parts.append(room.raw[: target.used])
            if not due:
                return b"".join(parts)
            is_starved = source.used == len(data) and target.used < _CHUNK
            if is_starved or zstd.ZSTD_isError(ctypes.c_size_t(due)):
                raise EOFError
    finally:
        zstd.ZSTD_freeDStream(stream)


def _unpack(data: bytes) -> bytes:
    """Only the first stream: in a kernel image, other bytes follow."""
    if data.startswith(b"\x28\xb5\x2f\xfd"):
        return _unzstd(data)
    if not data.startswith((b"\xfd7zXZ", b"\x1f\x8b")):
        return data
    stream = lzma.LZMADecompressor() if data[0] == 0xFD else zlib.decompressobj(_GZIP_WINDOW)
    plain = stream.decompress(data)
    if not stream.eof:
        raise EOFError
    return plain


def unpack(path: Path, data: bytes) -> bytes:
    try:
        return _unpack(data)
    except (EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path} is truncated or damaged") from error


def as_elf(path: Path, data: bytes) -> Elf:
    """@data is what @path holds, unpacked."""
    with tempfile.NamedTemporaryFile() as plain:
        plain.write(data)
        plain.flush()
        try:
            return Elf(Path(plain.name))
        except InputError as error:
            raise InputError(str(error).replace(plain.name, str(path))) from error


def section_content(elf: Elf, name: str) -> bytes | None:
    return next((elf.content(s) for s in elf.sections if s.name == name), None)
