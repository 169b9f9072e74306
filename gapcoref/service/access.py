"""The service answers those who have its token or, if it has none, the programs of this machine."""

import base64
import hmac
import ipaddress
import os
import re
from collections.abc import Mapping
from pathlib import Path

from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.text_files import read_text

TOKEN_VARIABLE = "GAPCOREF_TOKEN"


def token_for(host: str, file: Path | None) -> str | None:
    """Reads the token from a file or the environment. Only a server on loopback may have none."""
    token = read_text(file) if file else os.environ.get(TOKEN_VARIABLE)
    if token is None:
        if is_loopback(host):
            return None
        raise InputError(f"other machines could reach {host!r}, so set {TOKEN_VARIABLE} or give --token-file")
    if not re.fullmatch(r"\s*[!-~]+\s*", token):
        raise InputError(
            "a token is one word of ASCII letters, digits or punctuation", file or TOKEN_VARIABLE
        )
    return token.strip()


def is_loopback(host: str) -> bool:
    """No name is looked up, since its owner could point it anywhere later."""
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def refusal(headers: Mapping[str, str], token: str | None) -> tuple[int, str] | None:
    """Gives the status and the cause if a request with these headers must not be answered."""
    host, origin = headers.get("host", ""), headers.get("origin")
    # A page can point its own name at this machine (DNS rebinding), but it cannot know the token.
    if token is None and not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
        return 403, "without a token, the Host header must be localhost or a loopback address"
    # A proxy may change Host, so the browser's own word counts too.
    if origin and origin.partition("://")[2] != host and headers.get("sec-fetch-site") != "same-origin":
        return 403, "a page from another origin may not use this server"
    if token and not hmac.compare_digest(_token_in(headers.get("authorization", "")), token.encode()):
        return 401, "send the server's token as `Authorization: Bearer TOKEN`, or as a browser's password"
    return None


def _token_in(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    try:
        if scheme.lower() == "basic":
            return base64.b64decode(value).partition(b":")[2]
    except ValueError:
        return b""
    return value.strip().encode() if scheme.lower() == "bearer" else b""
