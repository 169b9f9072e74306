"""From bytes to text: the size limit, gzip and encodings."""

import gzip
import io
import math
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from gapcoref.data_prep.errors import InputError, warn

FilePath = str | os.PathLike[str]

PAGES = (".html", ".htm", ".xhtml")
PROSE = ("", ".txt", ".text", ".md", ".markdown", ".rst", *PAGES)
SIZE_LIMIT = 1_000_000_000
"""Bytes of one file or folder, after decompression."""

_CHUNK = 1 << 22
_GZIP_START = b"\x1f\x8b"
_GZIP_FAULTS = (gzip.BadGzipFile, EOFError, zlib.error)
_MOST_EXPANSION, _ALWAYS_UNPACKED = 200, 50_000_000
"""Text shrinks to a fifth or a tenth. Only a run of the same few bytes shrinks to a two-hundredth."""
_MARKS = {  # UTF-32 comes first, for UTF-16's mark begins its own.
    "\ufeff".encode(codec): codec for codec in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
}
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


class Encoding(NamedTuple):
    """`mark + text.encode(codec)` gives back a file's own bytes."""

    mark: bytes
    codec: str


def suffix_of(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


def read_text(path: FilePath) -> str:
    """The text of a file, which may be gzipped. Line ends are untouched."""
    return decode_with_encoding(read_bytes(path), path)[0]


def decode(data: bytes, name: FilePath) -> str:
    """As `read_text`, for bytes from elsewhere; errors call them `name`."""
    if data.startswith(_GZIP_START):
        with unpacked(io.BytesIO(data), name) as stream:
            data = read_rest(stream, name)
    check_size(len(data), name)
    return decode_with_encoding(data, name)[0]


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, leaves alone the Unicode separators that may stand in a word."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")


def read_bytes(path: FilePath) -> bytes:
    """The content of a file or a pipe, decompressed if it is gzip."""
    try:
        with Path(path).open("rb") as file, unpacked(file, path) as stream:
            check_size(os.fstat(file.fileno()).st_size, path)
            return read_rest(stream, path)
    except FileNotFoundError:
        raise InputError("no such file", path) from None
    except IsADirectoryError:
        raise InputError("this is a folder; name a file", path) from None
    except OSError as error:
        raise InputError(f"cannot read this file: {error.strerror}", path) from error


@contextmanager
def unpacked(file: Any, name: FilePath) -> Iterator[Any]:
    """A binary file or pipe as a stream with `peek`, decompressed as it is read if it is gzip.

    Read it in pieces of a bounded size, or whole with `read_rest`.
    """
    stream: Any = file if hasattr(file, "peek") else io.BufferedReader(file)
    if not stream.peek(2).startswith(_GZIP_START):
        yield stream
        return
    # Only this much can expand too far within the size limit. Seeking unpacks it, and keeps nothing.
    start = stream.read(SIZE_LIMIT // _MOST_EXPANSION)
    with suppress(*_GZIP_FAULTS), gzip.open(io.BytesIO(start)) as trial:
        check_size(trial.seek(_most_unpacked(len(start)) + 1), name, packed=len(start))
    if stream.seekable():
        stream.seek(-len(start), os.SEEK_CUR)
    else:
        unread, pipe = io.BytesIO(start), stream
        stream = SimpleNamespace(read=lambda n: unread.read(n) or pipe.read(n), seekable=pipe.seekable)
    try:
        yield gzip.GzipFile(fileobj=stream, mode="rb")
    except _GZIP_FAULTS as error:
        raise InputError(f"the gzip file is damaged or cut short ({error})", name) from error


def read_rest(stream: Any, name: FilePath) -> bytes:
    """What is left of an `unpacked` stream, which is refused as soon as it passes the size limit."""
    if isinstance(stream, gzip.GzipFile) and stream.fileobj.seekable():  # type: ignore[union-attr]
        place = stream.tell()
        check_size(stream.seek(SIZE_LIMIT + 1), name)
        stream.seek(place)
    content = io.BytesIO()
    while content.write(stream.read(_CHUNK)):
        check_size(content.tell(), name)
    return content.getvalue()


def check_size(size: int, name: FilePath, *, packed: int | None = None) -> None:
    """`packed` is the size that these bytes have in a compressed file."""
    if size > SIZE_LIMIT:
        raise InputError(f"over the size limit of {SIZE_LIMIT:,} bytes, uncompressed; split it", name)
    if packed is not None and size > _most_unpacked(packed):
        cause = f"this unpacks to over {_MOST_EXPANSION} times its size, which is past the size limit"
        raise InputError(f"{cause} for compressed files; if it is real data, unpack it first", name)


def _most_unpacked(packed: int) -> int:
    return max(_ALWAYS_UNPACKED, _MOST_EXPANSION * packed)


def decode_with_encoding(data: bytes, name: FilePath) -> tuple[str, Encoding]:
    """The text of uncompressed bytes, and how it was saved."""
    for magic, kind in _NOT_TEXT.items():
        if data.startswith(magic):
            raise NotText(f"this is {kind}, not text; unpack it or save it as plain text", name)
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    codec = _MARKS[mark] if mark else _unmarked_codec(data)
    try:
        text = data[len(mark) :].decode(codec) if codec else "\0"
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"byte 0x{error.object[error.start]:02X} is not valid {error.encoding.upper()}"
        raise InputError(f"{cause}; save the file as UTF-8", name, line) from None
    if codec is None or "\0" in text:
        raise NotText("this is binary data, not text", name)
    if codec == "cp1252":
        warn(f"{os.fspath(name)} is not UTF-8; reading it as Windows-1252")
    return text, Encoding(mark, codec)


def _unmarked_codec(data: bytes) -> str | None:
    """None for binary data. Damaged UTF-8 stays UTF-8, for Windows-1252 would garble its every accent."""
    is_wide = b"\0" in data
    if not is_wide and (data.isascii() or _is_mostly_utf8(data)):
        return "utf-8"
    from charset_normalizer import from_bytes

    # English has a zero byte in most characters of UTF-16 and UTF-32, and in none of Windows-1252.
    candidates = ["utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"] if is_wide else ["cp1252"]
    matches = from_bytes(data, cp_isolation=candidates, threshold=math.inf, preemptive_behaviour=False)
    english = (match for match in matches if not is_wide or _is_mostly_latin(str(match)[:2048]))
    return next((match.encoding.replace("_", "-") for match in english), None if is_wide else "utf-8")


def _is_mostly_utf8(data: bytes) -> bool:
    readable = data.decode("utf-8", "ignore")
    damaged_bytes = len(data) - len(readable.encode())
    return len(readable) - len(readable.encode("ascii", "ignore")) >= damaged_bytes


def _is_mostly_latin(text: str) -> bool:
    """Nearly any bytes are valid UTF-16, and those of the wrong order or of an image read as Chinese."""
    return "\0" not in text and 2 * len(text.encode("latin-1", "ignore")) > len(text)
