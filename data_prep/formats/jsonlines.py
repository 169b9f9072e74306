"""Reads JSON objects with their line numbers, checks their values, and writes them."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeGuard

from gapcoref.data_prep.utilities.errors import InputError, blaming
from gapcoref.data_prep.utilities.messages import CONTROLS
from gapcoref.data_prep.utilities.text_files import FilePath

JSON_START = re.compile(r'\s*(?:(?:\[\s*)?\{\s*["\'}]|\[\s*\]\s*$)')
_BETWEEN_VALUES = re.compile(r"[\s\ufeff]*")


def json_objects(text: str, path: FilePath) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yields each object with its line number. Objects may be indented, or gathered in a list."""
    if "\n" not in text:
        text = text.replace("\r", "\n")
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_VALUES.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        with blaming(path, line), _explaining_faults(line):
            value, end = _DECODER.raw_decode(text, start)
            objects = [*map(_as_object, value if isinstance(value, list) else [value])]
        yield from ((line, fields) for fields in objects)


def json_object(line: bytes) -> dict[str, Any]:
    """Parses one line of a stream of JSON lines in UTF-8."""
    with _explaining_faults():
        return _as_object(_DECODER.decode(line.decode("utf-8")))


def _as_object(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"expected a JSON object, but found {shown(value)}")
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"the key {key!r} occurs twice")
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeats)


@contextmanager
def _explaining_faults(line: int = 1) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError as error:
        byte = error.object[error.start]
        raise InputError(f"byte 0x{byte:02X} is not valid UTF-8; save the file as UTF-8") from None
    except json.JSONDecodeError as error:
        where = f"column {error.colno}" + (f" of line {error.lineno}" if error.lineno != line else "")
        raise InputError(f"not valid JSON at {where}: {error.msg.removesuffix(' at')}") from None
    except (ValueError, RecursionError):
        raise InputError("the JSON is nested too deeply or holds too long a number") from None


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
    """Reads a list of `count` integers, although a data frame may have turned 3 into 3.0 or "3"."""
    if not isinstance(values, list) or len(values) != count:
        return None
    if is_list_of(values, int):
        return values
    found = [re.fullmatch(r"([0-9]{1,12})(?:\.0)?", shown(value).strip('"')) for value in values]
    return [int(match[1]) for match in found if match] if all(found) else None


def json_line(data: object, *, ensure_ascii: bool = False) -> str:
    """Returns one line of valid JSON. JSON has no NaN or Infinity, so these become null."""
    try:
        line = json.dumps(data, ensure_ascii=ensure_ascii, allow_nan=False)
    except ValueError:
        finite = json.loads(json.dumps(data), parse_constant=lambda _: None)
        line = json.dumps(finite, ensure_ascii=ensure_ascii)
    return CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", line) + "\n"


def json_text(data: object) -> str:
    """Returns indented JSON in ASCII, which every console can show."""
    return json.dumps(data, indent=2, allow_nan=False)
