"""Blocks and their weights, as named arrays. The names are attribute paths, and part of the model format."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any

import numpy as np

from e2e_coref.ops import Tensor
from e2e_coref.ops.threads import single_threaded_blas
from gapcoref.data_prep.utilities.errors import ModelError

Arrays = dict[str, np.ndarray]
_building_frozen = ContextVar("building_frozen", default=False)


@contextmanager
def frozen_weights(frozen: bool = True) -> Iterator[None]:
    """Blocks built inside hold NumPy arrays, for `set_weights` to fill. They predict, but cannot learn."""
    token = _building_frozen.set(frozen)
    try:
        yield
    finally:
        _building_frozen.reset(token)


class Block:
    """A part of a network. It is given its input size, so that all weights exist before the first call."""

    call: Callable[..., Any]

    def __init__(self) -> None:
        self.frozen = _building_frozen.get()

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.call(*arguments, **options)

    def add_weight(
        self,
        *,
        shape: tuple[int, ...],
        initializer: Any = "glorot_uniform",
        name: str = "",
        trainable: bool = True,
    ) -> Tensor:
        """`initializer` is one of Keras's, or the standard deviation of a normal distribution."""
        if self.frozen:
            return np.zeros(shape, np.float32)
        from e2e_coref.backend import keras

        if isinstance(initializer, float):
            initializer = keras.initializers.RandomNormal(stddev=initializer)
        initializer = keras.initializers.get(initializer)
        return keras.Variable(initializer, shape, "float32", trainable, name=name or None)

    def predictor(self) -> Callable[[Any], Any]:
        """From NumPy arrays to NumPy arrays, on either back end."""
        if self.frozen:
            return single_threaded_blas()(partial(self, training=False))
        from e2e_coref.backend import compiled

        return compiled(partial(self, training=False))


def named_variables(owner: Any, path: str = "", *, seeds: bool = False) -> Iterator[tuple[str, Any]]:
    """With `seeds`, also the state of the dropout generators, so that a resumed run is the same run."""
    for name, member in enumerate(owner) if isinstance(owner, list) else vars(owner).items():
        inner = f"{path}.{name}".lstrip(".")
        if str(name).startswith("_"):
            continue
        if _is_keras(member, "Variable") or (
            isinstance(member, np.ndarray) and getattr(owner, "frozen", False)
        ):
            yield inner, member
        elif seeds and _is_keras(member, "SeedGenerator"):
            yield inner, member.state
        elif isinstance(member, list | Block) or _is_keras(member, "Layer"):
            yield from named_variables(member, inner, seeds=seeds)


def _is_keras(member: Any, kind: str) -> bool:
    """Asked by name, so that Keras need not be imported."""
    return any(base.__name__ == kind and base.__module__.startswith("keras") for base in type(member).__mro__)


def get_weights(network: Any) -> Arrays:
    return {name: np.array(variable) for name, variable in named_variables(network)}


def set_weights(network: Any, arrays: Mapping[str, np.ndarray]) -> None:
    variables = dict(named_variables(network))
    for name in sorted(variables.keys() | arrays.keys()):
        needed = tuple(variables[name].shape) if name in variables else "absent"
        found = arrays[name].shape if name in arrays else "absent"
        if needed != found:
            raise ModelError(f"the weights do not fit the settings: {name} is {found} and should be {needed}")
    for name, variable in variables.items():
        if isinstance(variable, np.ndarray):
            variable[...] = arrays[name]
        else:
            variable.assign(arrays[name].astype(variable.dtype))
