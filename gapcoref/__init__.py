"""Coreference resolution for English. The names in `__all__` are the public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

__all__ = [
    "Candidate",
    "Character",
    "Choice",
    "Chunk",
    "Cluster",
    "Edit",
    "GapcorefError",
    "GapcorefWarning",
    "InputError",
    "Mention",
    "Quote",
    "Resolution",
    "Resolver",
    "Turn",
    "load",
    "score",
]

if TYPE_CHECKING:
    from gapcoref.data_prep.text.blocks import Turn
    from gapcoref.data_prep.utilities.errors import GapcorefError, GapcorefWarning, InputError
    from gapcoref.evaluating.scoring import score
    from gapcoref.resolving.characters import Character
    from gapcoref.resolving.choices import Candidate, Choice
    from gapcoref.resolving.mentions import Cluster, Mention
    from gapcoref.resolving.quotes import Quote
    from gapcoref.resolving.resolver import Resolver, load
    from gapcoref.resolving.results import Resolution
    from gapcoref.rewriting.decontextualization import Chunk
    from gapcoref.rewriting.edits import Edit
else:
    # Looked up on first use, so that `import gapcoref` is instant.
    _HOMES = {
        "gapcoref.data_prep.utilities.errors": ("GapcorefError", "GapcorefWarning", "InputError"),
        "gapcoref.data_prep.text.blocks": ("Turn",),
        "gapcoref.resolving.characters": ("Character",),
        "gapcoref.resolving.choices": ("Candidate", "Choice"),
        "gapcoref.resolving.mentions": ("Cluster", "Mention"),
        "gapcoref.resolving.quotes": ("Quote",),
        "gapcoref.resolving.resolver": ("Resolver", "load"),
        "gapcoref.resolving.results": ("Resolution",),
        "gapcoref.rewriting.edits": ("Edit",),
        "gapcoref.rewriting.decontextualization": ("Chunk",),
        "gapcoref.evaluating.scoring": ("score",),
    }

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(home), name)
        raise AttributeError(f"module 'gapcoref' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
