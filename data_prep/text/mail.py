"""Decodes an e-mail as it is saved, in MIME, to the text that a mail program shows."""

import re
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes
from email.errors import MessageError
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from itertools import count
from typing import Any

from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.text_files import TextEncoding, decode_with_encoding, format_of

LARGEST_MAIL = 50_000_000
"""In bytes, with its attachments."""
_MOST_LINES, _MOST_PARTS, _LONGEST_FIELD, _LONGEST_TYPE = 1_000_000, 1000, 100_000, 2000
_SHOWN = ("From", "To", "Cc", "Date", "Subject")
_FORWARDED = "---------- Forwarded message ----------\n"
_HEADER = re.compile(r"\ufeff?(?:From .*\n)?(?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)++")
_SENDER = re.compile("^from:", re.I | re.M)
_SIGN_OF_MIME = re.compile(
    r"^(?:mime-version|content-[\w-]++|message-id|received):|=\?\S+\?[bq]\?", re.I | re.M
)
_QUOTATION_OR_TABLE = re.compile(r"<(/?)(?:(blockquote)|t(?:able|body|[rdh]))\b[^<>]*+>", re.IGNORECASE)
_DEEPER, _SHALLOWER = "\ufdd0", "\ufdd1"
"""Unicode keeps these for a program's own use."""


class _Policy(Compat32):
    """The newer policies raise errors on faulty fields, which are common."""

    def header_source_parse(self, lines: list[str]) -> tuple[str, str]:
        # The time to parse a content type grows with the square of its length.
        longest = _LONGEST_TYPE if lines[0].lower().startswith("content-type") else _LONGEST_FIELD
        if sum(map(len, lines)) > longest:
            raise InputError(f"a field of the e-mail's header has over {longest:,} characters")
        return super().header_source_parse(lines)

    def header_fetch_parse(self, name: str, value: str) -> str:
        return _decoded(value.encode("ascii", "surrogateescape"), None).strip()


def decode_file(data: bytes, name: str, text_format: str = "auto") -> tuple[str, TextEncoding]:
    """The text of a file, and the encoding to write it in. Each part of an e-mail declares its own."""
    head, text_format = data[:_LONGEST_FIELD].decode("utf-8", "replace"), format_of(name, text_format)
    if text_format in ("auto", "email") and is_saved_mail(head, is_sure=text_format == "email"):
        return text_of_mail(data), TextEncoding(b"", "utf-8")
    return decode_with_encoding(data, name)


def is_saved_mail(text: str, *, is_sure: bool = False) -> bool:
    """Whether it opens with a header. In doubt, one that has a sender and is encoded or has unseen fields."""
    if not (header := _HEADER.match(re.sub(r"\r\n?", "\n", text[:_LONGEST_FIELD]))):
        return False
    signs = [sign.search(header[0].removeprefix("\ufeff")) for sign in (_SENDER, _SIGN_OF_MIME)]
    return any(signs) if is_sure else all(signs)


def text_of_mail(data: bytes) -> str:
    """The sender, recipients, date and subject, then the body. Only attached messages are read too."""
    if len(data) > LARGEST_MAIL or max(data.count(b"\n"), data.count(b"\r")) > _MOST_LINES:
        raise InputError(
            f"the e-mail has over {LARGEST_MAIL:,} bytes or {_MOST_LINES:,} lines; leave attachments out"
        )
    parts = count()

    def new_part(policy: Any = None) -> Message:
        if next(parts) > _MOST_PARTS:
            raise InputError(f"the e-mail has over {_MOST_PARTS:,} parts")
        return Message(policy)

    try:
        return _message(message_from_bytes(data.removeprefix(b"\xef\xbb\xbf"), new_part, policy=_Policy()))
    except RecursionError:
        raise InputError("the e-mail's parts are nested too deeply") from None


def _message(message: Any) -> str:
    header = "".join(f"{name}: {_field(message[name])}\n" for name in _SHOWN if message[name])
    body = "\n\n".join(part.strip("\n") for part in _parts(message))
    return f"{header}\n{body}\n".lstrip("\n")


def _field(value: str) -> str:
    def word(found: re.Match[str]) -> str:
        with suppress(MessageError, UnicodeError):
            return "".join(_decoded(part, charset) for part, charset in decode_header(found[0]))
        return found[0]

    encoded = r"=\?[^\s?]++\?[bBqQ]\?[^?]{0,200}+\?="
    return " ".join(re.sub(rf"{encoded}(?:\s++{encoded}){{0,20}}", word, value).split())


def _parts(part: Any) -> Iterator[str]:
    kind = part.get_content_type()
    if kind == "message/rfc822":
        yield from (_FORWARDED + _message(inner) for inner in part.get_payload())
    elif part.is_multipart():
        texts = ("\n\n".join(_parts(inner)) for inner in part.get_payload())
        # The plainest of several alternatives comes first.
        yield from (
            [next(filter(str.strip, texts), "")] if kind.endswith("/alternative") else filter(None, texts)
        )
    elif kind.endswith(("/pkcs7-mime", "/pgp-encrypted")):
        raise InputError(
            "the e-mail is encrypted or wrapped in a signature; save its text from a mail program"
        )
    elif kind.startswith(("text/plain", "text/html", "multipart/")) and not _is_attached(part):
        text = _decoded(part.get_payload(decode=True), part.get_content_charset())
        yield _text_of_page(text) if kind == "text/html" else re.sub(r"\r+\n?", "\n", text)


def _is_attached(part: Any) -> bool:
    return part.get_content_disposition() == "attachment"


def _decoded(data: bytes | str, charset: str | None) -> str:
    """Mail is often in UTF-8 whatever it declares, and other bytes are hardly ever valid UTF-8."""
    if isinstance(data, str):
        return data
    for codec in (charset, "utf-8") if data.isascii() else ("utf-8", charset):
        with suppress(LookupError, ValueError):
            return data.decode("cp1252" if codec in (None, "iso-8859-1") else str(codec))
    return data.decode("cp1252", "replace")


def _text_of_page(page: str) -> str:
    """With ">" before each quoted line, as plain mail has it. A table in mail is mostly only its layout."""
    from turbohtml import parse

    def marked(tag: re.Match[str]) -> str:
        return f"<p>{_SHALLOWER if tag[1] else _DEEPER}</p>" if tag[2] else f"<{tag[1]}div>"

    lines, depth = [], 0
    for line in map(str.strip, parse(_QUOTATION_OR_TABLE.sub(marked, page)).to_text().split("\n")):
        if line in (_DEEPER, _SHALLOWER):
            depth = max(0, depth + (1 if line == _DEEPER else -1))
        else:
            lines.append(line and "> " * min(depth, 50) + line)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))
