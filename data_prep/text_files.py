"""From bytes to text: the size limit, gzip and encodings."""

import codecs
import gzip
import io
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from gapcoref.data_prep.errors import InputError, warn

FilePath = str | os.PathLike[str]

SIZE_LIMIT = 1_000_000_000
"""Bytes of one file or folder, after decompression."""

_CHUNK = 1 << 22
_MOST_THAT_GZIP_EXPANDS = 1032
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # Before UTF-16, whose mark begins this one.
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an office document",
    b"%PDF-": "a PDF",
    b"\xd0\xcf\x11\xe0": "an old Excel or Word file",
    b"BZh91AY": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
}


class NotText(InputError):
    """A file of binary data."""


def read_text(path: FilePath) -> str:
    """The text of a file, which may be gzipped. Line ends are untouched."""
    return _decode_plain(read_bytes(path), path)


def decode(data: bytes, name: FilePath) -> str:
    """As `read_text`, for bytes from elsewhere; errors call them `name`."""
    return _decode_plain(_decompress(data, name), name)


def read_bytes(path: FilePath) -> bytes:
    """The content of a file or a pipe, decompressed if it is gzip."""
    try:
        with Path(path).open("rb") as file:
            check_size(os.fstat(file.fileno()).st_size, path)
            return _decompress(b"".join(_chunks(file, path)), path)
    except FileNotFoundError:
        raise InputError("no such file", path) from None
    except IsADirectoryError:
        raise InputError("this is a folder; name a file", path) from None
    except OSError as error:
        raise InputError(f"cannot read this file: {error.strerror}", path) from error


def check_size(size: int, name: FilePath) -> None:
    if size > SIZE_LIMIT:
        raise InputError(f"over the size limit of {SIZE_LIMIT:,} bytes, uncompressed; split it", name)


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, leaves alone the Unicode separators that may stand in a word."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")


def _chunks(file: io.BufferedIOBase, name: FilePath) -> Iterator[bytes]:
    size = 0
    while chunk := file.read(_CHUNK):
        size += len(chunk)
        check_size(size, name)
        yield chunk


def _decompress(data: bytes, name: FilePath) -> bytes:
    check_size(len(data), name)
    if not data.startswith(b"\x1f\x8b"):
        return data
    if SIZE_LIMIT < int.from_bytes(data[-4:], "little") <= len(data) * _MOST_THAT_GZIP_EXPANDS:
        cause = f"by the size that it declares, this gzip file is over the size limit of {SIZE_LIMIT:,} bytes"
        raise InputError(f"{cause}, unless it is cut short", name)
    try:
        if len(data) * _MOST_THAT_GZIP_EXPANDS > SIZE_LIMIT:
            # The size that gzip declares wraps at 4 GB and may lie, so measure it, keeping nothing.
            for _ in _chunks(gzip.GzipFile(fileobj=io.BytesIO(data)), name):
                pass
        return b"".join(_chunks(gzip.GzipFile(fileobj=io.BytesIO(data)), name))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"the gzip file is damaged or cut short ({error})", name) from error


def _decode_plain(data: bytes, name: FilePath) -> str:
    for magic, kind in _NOT_TEXT.items():
        if data.startswith(magic):
            raise NotText(f"this is {kind}, not text; unpack it or save it as plain text", name)
    declared = next((codec for mark, codec in _MARKS if data.startswith(mark)), None) or _bare_utf16(data)
    try:
        text = data.decode(declared or "utf-8")
    except UnicodeDecodeError as error:
        if declared is None and b"\0" in data:
            raise NotText("this is binary data, not text", name) from None
        if declared is not None or not _is_windows_1252(data):
            line = error.object.count(b"\n", 0, error.start) + 1
            cause = f"byte 0x{error.object[error.start]:02X} is not valid {error.encoding.upper()}"
            raise InputError(f"{cause}; save the file as UTF-8", name, line) from None
        warn(f"{os.fspath(name)} is not UTF-8; reading it as Windows-1252")
        text = data.decode("cp1252")
    if "\0" in text:
        raise NotText("this is binary data, not text", name)
    return text


def _bare_utf16(data: bytes) -> str | None:
    """English in UTF-16 with no byte-order mark has a zero in every other byte."""
    even, odd = data[0:4096:2].count(0), data[1:4096:2].count(0)
    pairs = min(len(data), 4096) / 2
    if max(even, odd) <= pairs / 2 or min(even, odd) > pairs / 10:
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _is_windows_1252(data: bytes) -> bool:
    """False for UTF-8 with a few damaged bytes, every accent of which Windows-1252 would garble."""
    if re.search(rb"[\x81\x8d\x8f\x90\x9d]", data):
        return False
    readable = data.decode("utf-8", "ignore")
    damaged_bytes = len(data) - len(readable.encode())
    return len(readable) - len(readable.encode("ascii", "ignore")) < damaged_bytes
