"""Imports NLTK's Punkt sentence splitter without the rest of NLTK.

`import nltk` loads all of NLTK, and with it `scipy.stats`. That takes a second and 90 MB, and would double
the time to the first answer. A background thread cannot hide it, because importing holds Python's lock.
"""

import sys
import threading
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType

_PUNKT = "nltk.tokenize.punkt"
_importing = threading.Lock()


def import_punkt() -> ModuleType:
    """Returns the module `nltk.tokenize.punkt`. A later `import nltk` still gives the whole package."""
    with _importing:
        if "nltk" in sys.modules:
            return import_module(_PUNKT)
        try:
            for package in ("nltk", "nltk.tokenize"):
                if spec := find_spec(package):
                    sys.modules[package] = module_from_spec(spec)  # Its __init__.py is not run.
            return import_module(_PUNKT)
        finally:
            for name in [name for name in sys.modules.copy() if name.partition(".")[0] == "nltk"]:
                del sys.modules[name]
