"""JSON itself: reading objects with their line numbers, checking their values, and writing them."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, TypeGuard

from gapcoref.data_prep.errors import InputError
from gapcoref.data_prep.text_files import FilePath
from gapcoref.data_prep.wording import CONTROLS

JSON_START = re.compile(r'\s*(?:(?:\[\s*)?\{\s*["\'}]|\[\s*\]\s*$)')
_BETWEEN_VALUES = re.compile(r"[\s\ufeff]*")


def json_objects(text: str, path: FilePath) -> Iterator[tuple[int, dict[str, Any]]]:
    """Also reads objects that are indented over several lines, or gathered in a list."""
    decoder = json.JSONDecoder()
    if "\n" not in text:
        text = text.replace("\r", "\n")
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            place = f"column {error.colno}" + (f" of line {error.lineno}" if error.lineno != line else "")
            cause = f"not valid JSON at {place}: {error.msg.removesuffix(' at')}"
            raise InputError(cause, path, line) from None
        except (ValueError, RecursionError):
            raise InputError("the JSON is nested too deeply or holds too long a number", path, line) from None
        for fields in value if isinstance(value, list) else [value]:
            if not isinstance(fields, dict):
                raise InputError(f"expected a JSON object, but found {shown(fields)}", path, line)
            yield line, fields


def shown(value: Any) -> str:
    # Piece by piece, since the whole may be huge or nested too deeply to encode.
    return "".join(islice(json.JSONEncoder(ensure_ascii=False).iterencode(value), 60))[:60]


def is_list_of(value: Any, kind: type) -> TypeGuard[list[Any]]:
    return isinstance(value, list) and all(type(item) is kind for item in value)


def identifier(fields: dict[str, Any], *keys: str) -> str | None:
    key = next((key for key in keys if fields.get(key) is not None), None)
    if key is not None and type(fields[key]) not in (str, int):
        raise InputError(f'"{key}" must be a string, but is {shown(fields[key])}')
    return None if key is None else str(fields[key])


def whole_numbers(values: Any, count: int) -> list[int] | None:
    """Data frames and forms turn 3 into 3.0 or "3"."""
    if not isinstance(values, list) or len(values) != count:
        return None
    if is_list_of(values, int):
        return values
    found = [re.fullmatch(r"([0-9]{1,12})(?:\.0)?", shown(value).strip('"')) for value in values]
    return [int(match[1]) for match in found if match] if all(found) else None


def json_line(data: object, *, ensure_ascii: bool = False) -> str:
    """One line of valid JSON. It has no NaN or Infinity, so these become null."""
    try:
        line = json.dumps(data, ensure_ascii=ensure_ascii, allow_nan=False)
    except ValueError:
        finite = json.loads(json.dumps(data), parse_constant=lambda _: None)
        line = json.dumps(finite, ensure_ascii=ensure_ascii)
    return CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", line) + "\n"


def json_text(data: object) -> str:
    """Indented, and in ASCII, which every console can show."""
    return json.dumps(data, indent=2, allow_nan=False)
