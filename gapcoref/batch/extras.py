"""Says what to install when an optional part is missing."""

from importlib.util import find_spec

from gapcoref.data_prep.errors import GapcorefError


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    for module in modules:
        if not find_spec(module):
            raise GapcorefError(f"{purpose} needs {module}; install it with: pip install 'gapcoref[{extra}]'")
