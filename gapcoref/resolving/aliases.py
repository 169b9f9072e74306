"""The names that a user says are one, from Python or from a file."""

import json
import re
from collections.abc import Iterable, Mapping

from e2e_coref.mentions.aliases import Groups, spelling
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.text_files import FilePath, read_text

_EXAMPLE = '[["Emma", "Miss Woodhouse"], ["Harriet", "Miss Smith"]]'
_LONGEST_NAME = 200


def checked_aliases(given: object, source: FilePath | None = None) -> Groups:
    """Checks that aliases are lists of names, with no name in two lists, and gives them as tuples."""
    groups = [_listed(group, source) for group in _listed(given, source)]
    owners: dict[tuple[str, ...], int] = {}
    for number, group in enumerate(groups):
        for name in group:
            is_short = isinstance(name, str) and len(name) <= _LONGEST_NAME
            if not (is_short and any(map(str.isalnum, "".join(spelling(name))))):
                raise InputError(f"an alias must be a name, not {name!r:.60}", source)
            if owners.setdefault(spelling(name), number) != number:
                raise InputError(f"the alias {name!r} is given for two entities", source)
    return tuple(groups)


def read_aliases(path: FilePath) -> Groups:
    """Reads aliases from JSON, or from one entity a line with tabs or | between its names."""
    text = read_text(path)
    if text.lstrip().startswith(("[", "{")):
        try:
            given = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError(f"this is not JSON like {_EXAMPLE}: {error}", path) from None
        return checked_aliases(given, path)
    groups = []
    for number, line in enumerate(text.splitlines(), 1):
        names = [name.strip().strip('"') for name in re.split(r"[|\t]", line)]  # A spreadsheet may quote.
        if len(names) == 1 and re.search("[,;=]", line):
            raise InputError("put | or a tab between an entity's names, or after a lone one", path, number)
        groups.append(list(filter(None, names)))
    if not any(groups):
        raise InputError("this holds no names", path)
    return checked_aliases(filter(None, groups), path)


def _listed(given: object, source: FilePath | None) -> tuple:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        raise InputError(f"aliases must be lists of names, such as {_EXAMPLE}, not {given!r:.60}", source)
    return tuple(given)
