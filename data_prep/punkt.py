"""NLTK's sentence splitter without the rest of NLTK, whose import takes in most of SciPy and a second."""

import sys
import threading
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType

_PUNKT = "nltk.tokenize.punkt"
_importing = threading.Lock()


def punkt_module() -> ModuleType:
    with _importing:
        return ("nltk" not in sys.modules and _imported_alone()) or import_module(_PUNKT)


def _imported_alone() -> ModuleType | None:
    """Skips the two packages' own code, and leaves no trace, so that a later `import nltk` is whole."""
    try:
        for package in ("nltk", "nltk.tokenize"):
            if spec := find_spec(package):
                sys.modules[package] = module_from_spec(spec)
        return import_module(_PUNKT)
    except (ImportError, AttributeError):  # Another release may need what was skipped.
        return None
    finally:
        for name in [name for name in sys.modules.copy() if name.partition(".")[0] == "nltk"]:
            del sys.modules[name]
