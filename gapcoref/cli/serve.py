"""The `serve` command checks its flags, loads the model, and hands it to `gapcoref.service`."""

from pathlib import Path
from typing import Annotated, get_type_hints

import typer

from gapcoref.cli import options
from gapcoref.cli.resolve import resolve
from gapcoref.data_prep.utilities.errors import require_extra
from gapcoref.resolving.limits import MAX_CHARACTERS


def serve(
    model: options.ModelName = "base",
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Listen here. Any but a loopback address needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes a free port.")] = 8000,
    token_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Holds the token that requests need. [default: $GAPCOREF_TOKEN]"),
    ] = None,
    max_characters: options.MaxCharacters = MAX_CHARACTERS,
    max_bytes: Annotated[int, typer.Option(min=1, metavar="N", help="Refuse a larger body.")] = 10_000_000,
    queue: Annotated[
        int, typer.Option(min=1, metavar="N", help="Hold this many short requests, and as many long ones.")
    ] = 64,
) -> None:
    """Resolve text over HTTP, and try it in a browser.

    POST /resolve takes the records of `gapcoref resolve`, with its options in the query, and gives the same
    JSON. The page at / lets you paste a text, and /docs describes the API. SIGTERM or Ctrl-C stops the
    server once the requests in hand are answered.
    """
    require_extra("serve", "gapcoref serve", "fastapi", "fastapi_offline", "uvicorn")
    from gapcoref.service.access import token_for

    token = token_for(host, token_file)

    from gapcoref.batch.options import JobOptions
    from gapcoref.resolving.resolver import load
    from gapcoref.service.app import build_service
    from gapcoref.service.server import address_of, listening_on, serve_until_stopped

    with listening_on(host, port) as listener:
        resolver = load(model, max_characters=max_characters)
        resolver.resolve("It is ready.")  # Some parts load on first use, and must not fail a request.
        defaults = JobOptions(model, scheme=resolver.scheme, max_characters=max_characters)
        app = build_service(resolver, defaults, _helps(), token=token, max_bytes=max_bytes, queue=queue)
        options.show(f"Serving {model} at {address_of(listener)}")
        serve_until_stopped(app, listener)


def _helps() -> dict[str, str]:
    """A request's options are described as those of `resolve` are."""
    hints = get_type_hints(resolve, include_extras=True)
    helps = {name: hint.__metadata__[0].help for name, hint in hints.items() if name != "return"}
    return helps | {"aliases": "Names that are one entity, as in Emma|Miss Woodhouse. May be repeated."}
