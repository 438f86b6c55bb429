# SPDX-License-Identifier: GPL-2.0
"""The formats that modules and kernel images are compressed in."""

import ctypes
import lzma
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from coverage_report import InputError
from coverage_report.elf import Elf

_CHUNK = 1 << 20
# The largest real input is a vmlinux with debug information.
_MAX_FILE_MIB, _MAX_UNPACKED_MIB = 4096, 1024
_GZIP_WINDOW = 16 + zlib.MAX_WBITS


class _Buffer(ctypes.Structure):
    """ZSTD_inBuffer and ZSTD_outBuffer."""

    _fields_ = [("data", ctypes.c_char_p), ("size", ctypes.c_size_t), ("used", ctypes.c_size_t)]


def _unzstd(data: bytes) -> Iterator[bytes]:
    """Python has no module for it, but binutils and kmod bring the library."""
    zstd = ctypes.CDLL("libzstd.so.1")
    zstd.ZSTD_createDStream.restype = ctypes.c_void_p
    zstd.ZSTD_decompressStream.restype = ctypes.c_size_t
    stream = ctypes.c_void_p(zstd.ZSTD_createDStream())
    room = ctypes.create_string_buffer(_CHUNK)
    source = _Buffer(data, len(data), 0)
    try:
        while True:
            target = _Buffer(ctypes.cast(room, ctypes.c_char_p), _CHUNK, 0)
            due = zstd.ZSTD_decompressStream(stream, ctypes.byref(target), ctypes.byref(source))
            yield room.raw[: target.used]
            if not due:
                return
            is_starved = source.used == len(data) and target.used < _CHUNK
            if is_starved or zstd.ZSTD_isError(ctypes.c_size_t(due)):
                raise EOFError
    finally:
        zstd.ZSTD_freeDStream(stream)


def _unxz(data: bytes) -> Iterator[bytes]:
    stream = lzma.LZMADecompressor()
    yield stream.decompress(data, _CHUNK)
    while not stream.eof:
        if stream.needs_input:
            raise EOFError
        yield stream.decompress(b"", _CHUNK)


def _gunzip(data: bytes) -> Iterator[bytes]:
    """In steps, since deflate makes at most 1032 bytes of one."""
    stream, step = zlib.decompressobj(_GZIP_WINDOW), _CHUNK // 1024
    for start in range(0, len(data), step):
        yield stream.decompress(data[start : start + step])
        if stream.eof:
            return
    raise EOFError


_FORMATS = {b"\x28\xb5\x2f\xfd": _unzstd, b"\xfd7zXZ": _unxz, b"\x1f\x8b": _gunzip}


def unpack(path: Path, data: bytes) -> bytes:
    """Only the first stream: in a kernel image, other bytes follow."""
    parts = next((read(data) for magic, read in _FORMATS.items() if data.startswith(magic)), None)
    if parts is None:
        return data
    plain = bytearray()
    try:
        for part in parts:
            plain += part
            if len(plain) > _MAX_UNPACKED_MIB << 20:
                raise InputError(f"{path} unpacks to more than {_MAX_UNPACKED_MIB} MiB")
    except (EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path} is truncated or damaged") from error
    return bytes(plain)


def read_file(path: Path) -> bytes:
    if path.is_char_device() or path.is_block_device():
        raise InputError(f"{path} is a device")
    if path.stat().st_size > _MAX_FILE_MIB << 20:
        raise InputError(f"{path} is larger than {_MAX_FILE_MIB} MiB")
    return path.read_bytes()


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
