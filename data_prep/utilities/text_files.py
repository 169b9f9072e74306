"""Reads files as text. They may be gzipped, and may not pass the size limit."""

import codecs
import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from gapcoref.data_prep.utilities.errors import InputError, warn

FilePath = str | os.PathLike[str]

TEXT_FORMATS: dict[str, Any] = {
    **dict.fromkeys(("", ".txt", ".text", ".rst"), "auto"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".vtt", ".srt"), "subtitles"),
    ".eml": "email",
}
"""The suffixes of files of text, each with the format that it stands for."""
PAGE_START = re.compile(
    r"\ufeff?\s*+(?:<(?:\?xml|!--)[^<>]*>\s*+)*+<(?:!doctype html|html[\s>])", re.IGNORECASE
)
SIZE_LIMIT = 1_000_000_000
"""One file or folder may have this many bytes, after decompression."""

_CHUNK = 1 << 22
_GZIP_START = b"\x1f\x8b"
_BYTE_ORDER_MARKS = {  # UTF-32 comes first, because its mark begins with UTF-16's.
    "\ufeff".encode(codec): codec for codec in ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")
}
_CONVERT = "convert it to Markdown, as `markitdown FILE -o FILE.md` does"
_NOT_TEXT = {
    b"PK\x03\x04": ("a zip archive or an office document", f"unpack it, or {_CONVERT}"),
    b"%PDF-": ("a PDF", _CONVERT),
    b"\xd0\xcf\x11\xe0": ("an old Word, Excel or Outlook file", f"save it as .docx or .xlsx and {_CONVERT}"),
    b"BZh91AY": ("compressed with bzip2", "unpack it"),
    b"\xfd7zXZ": ("compressed with xz", "unpack it"),
    b"\x28\xb5\x2f\xfd": ("compressed with zstd", "unpack it"),
}


class NotText(InputError):
    """The file holds binary data."""


class TextEncoding(NamedTuple):
    """`mark + text.encode(codec)` gives back a file's own bytes."""

    mark: bytes
    codec: str


def suffix_of(name: str) -> str:
    return Path(name.lower().removesuffix(".gz")).suffix


def format_of(name: str, asked: str = "auto") -> Any:
    """Returns the text format that was asked for, or else the one that the file's suffix stands for."""
    return TEXT_FORMATS.get(suffix_of(name), asked) if asked == "auto" else asked


def read_text(path: FilePath) -> str:
    """Returns the text of a file, which may be gzipped. Its line ends are left as they are."""
    return decode_with_encoding(read_bytes(path), path)[0]


def decode(data: bytes, name: FilePath) -> str:
    """Returns the text of bytes that are already in memory. Errors call them `name`."""
    with unpacked(io.BytesIO(data), name) as stream:
        return decode_with_encoding(read_rest(stream, name), name)[0]


def split_lines(text: str) -> list[str]:
    """Splits at line ends only. `str.splitlines` also splits at separators that may stand in a word."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.split("\n")


def read_bytes(path: FilePath) -> bytes:
    """Returns the content of a file or a pipe, decompressed if it is gzipped."""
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
    """Yields a binary file or pipe as a stream with `peek`, which decompresses it if it is gzipped."""
    stream: Any = file if hasattr(file, "peek") else io.BufferedReader(file)
    try:
        yield gzip.GzipFile(fileobj=stream, mode="rb") if stream.peek(2).startswith(_GZIP_START) else stream
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"the gzip file is damaged or cut short ({error})", name) from error


def read_rest(stream: Any, name: FilePath) -> bytes:
    """Reads a stream to its end, and refuses it as soon as it passes the size limit."""
    content = io.BytesIO()
    while content.write(stream.read(_CHUNK)):
        check_size(content.tell(), name)
    return content.getvalue()


def check_size(size: int, name: FilePath) -> None:
    if size > SIZE_LIMIT:
        raise InputError(f"over the size limit of {SIZE_LIMIT:,} bytes, uncompressed; split it", name)


def _declared_codec(data: bytes, name: FilePath) -> str | None:
    """Returns the charset that a page declares, unless the page has since been saved as UTF-8."""
    head = data[:100_000]
    is_page = format_of(os.fspath(name)) == "html" or PAGE_START.match(head.decode("latin-1"))
    if not (is_page and b"charset" in head.lower()) or data.decode("utf-8", "ignore").encode() == data:
        return None
    from turbohtml import parse

    with suppress(LookupError):
        return codecs.lookup(str(parse(head).encoding).replace("windows-", "cp").removeprefix("x-")).name
    return None


def decode_with_encoding(data: bytes, name: FilePath) -> tuple[str, TextEncoding]:
    """Returns the text of uncompressed bytes, and the encoding in which they were saved."""
    for magic, (kind, advice) in _NOT_TEXT.items():
        if data.startswith(magic):
            raise NotText(f"this is {kind}, not text; {advice}", name)
    mark = next(filter(data.startswith, _BYTE_ORDER_MARKS), b"")
    codec = _BYTE_ORDER_MARKS.get(mark) or json.detect_encoding(data)
    is_guessed = False
    if codec == "utf-8" and not mark and not data.isascii():
        # Excel on Windows saves CSV in Windows-1252. Damaged UTF-8 is told from it by its other accents.
        is_guessed = not (declared := _declared_codec(data, name)) and data.decode(codec, "ignore").isascii()
        codec = declared or ("cp1252" if is_guessed else codec)
    if b"\0" in data and "\0" in data.decode(codec, "replace"):
        raise NotText("this holds NUL bytes, as binary data does; save it as UTF-8 text without them", name)
    try:
        text = data[len(mark) :].decode(codec)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cause = f"byte 0x{error.object[error.start]:02X} is not valid {codec.upper()}"
        raise InputError(f"{cause}; save the file as UTF-8", name, line) from None
    if is_guessed:
        warn(f"{os.fspath(name)} is not UTF-8; reading it as Windows-1252")
    return text, TextEncoding(mark, codec)
