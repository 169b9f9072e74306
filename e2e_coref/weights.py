"""A network's weights as named arrays. The names are attribute paths, and part of the model format."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from e2e_coref.backend import keras
from gapcoref.data_prep.errors import ModelError

Arrays = dict[str, np.ndarray]


def named_variables(owner: Any, path: str = "", *, seeds: bool = False) -> Iterator[tuple[str, Any]]:
    """With `seeds`, also the state of the dropout generators, so that a resumed run is the same run."""
    if isinstance(owner, keras.Variable):
        yield path, owner
    elif seeds and isinstance(owner, keras.random.SeedGenerator):
        yield path, owner.state
    elif isinstance(owner, list | keras.layers.Layer):
        members = enumerate(owner) if isinstance(owner, list) else vars(owner).items()
        for name, member in members:
            if not str(name).startswith("_"):
                yield from named_variables(member, f"{path}.{name}".lstrip("."), seeds=seeds)


def get_weights(network: Any) -> Arrays:
    return {name: variable.numpy() for name, variable in named_variables(network)}


def set_weights(network: Any, arrays: Mapping[str, np.ndarray]) -> None:
    variables = dict(named_variables(network))
    for name in sorted(variables.keys() | arrays.keys()):
        needed = tuple(variables[name].shape) if name in variables else "absent"
        found = arrays[name].shape if name in arrays else "absent"
        if needed != found:
            raise ModelError(f"the weights do not fit the settings: {name} is {found} and should be {needed}")
    for name, variable in variables.items():
        variable.assign(arrays[name].astype(variable.dtype))
