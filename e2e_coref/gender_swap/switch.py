"""Whether the second reading is wanted. It is, except in research on what it changes."""

import os

from gapcoref.data_prep.utilities.errors import InputError

VARIABLE = "GAPCOREF_SECOND_READING"


def wants_second_reading(argument: bool | None = None) -> bool:
    """The argument, or else the environment variable."""
    if argument is not None:
        if not isinstance(argument, bool):
            raise InputError(f"second_reading must be True or False, not {argument!r:.40}")
        return argument
    if (value := os.environ.get(VARIABLE) or "on") not in ("on", "off"):
        raise InputError(f"{VARIABLE} must be on or off, not {value!r}")
    return value == "on"
