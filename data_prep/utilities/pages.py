"""What every self-contained HTML page needs: templates that escape, and a hash that lets its script run."""

import base64
import hashlib

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from gapcoref.data_prep.utilities.messages import counted


def templates_of(package: str) -> Environment:
    """Those in the package's folder `templates`, and the opening that all pages share."""
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader(__package__)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.filters["counted"] = counted
    return environment


def script_hash(script: str) -> str:
    """For a Content-Security-Policy."""
    return base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
