"""The arithmetic of the encoder: float32 is the reference, and int8 is for speed on a CPU."""

import os
from typing import Literal, cast, get_args

from gapcoref.data_prep.utilities.errors import InputError

Precision = Literal["int8", "float32"]
PRECISIONS = get_args(Precision)
VARIABLE = "GAPCOREF_PRECISION"


def asked_precision(argument: str | None = None) -> Precision | None:
    """The argument, or else the environment variable, or None if neither is given."""
    name, value = ("precision", argument)
    if argument is None:
        name, value = VARIABLE, os.environ.get(VARIABLE) or None
    if value not in (None, *PRECISIONS):
        raise InputError(f"{name} must be {' or '.join(PRECISIONS)}, not {value!r}")
    return cast(Precision | None, value)


def pick_precision(argument: str | None = None, *, for_speed: bool = False) -> Precision:
    """What was asked for. Failing that float32, or `for_speed` int8 unless there is a GPU."""
    from e2e_coref.encoder.session import has_gpu

    return asked_precision(argument) or ("int8" if for_speed and not has_gpu() else "float32")
