"""The routes of the service."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import FastAPI, Query, Request, Response, Security
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline

from gapcoref import __version__
from gapcoref.batch.options import JobOptions
from gapcoref.batch.records import InputRecord
from gapcoref.data_prep.core.documents import SCHEMES
from gapcoref.resolving.resolver import Resolver
from gapcoref.service import gateway, page, schemas, work
from gapcoref.service.queueing import Work, WorkQueue

_SHORT_BYTES = 10_000
"""A larger body, of more words than one batch, waits in a queue of its own and holds up no short one."""
_LARGEST_BODIES = 2
"""A queue has room for this many bodies of the largest size, which bounds its memory."""
_READING = ("scheme", "text_format", "text_field")
_JSON, _JSON_LINES = "application/json", "application/x-ndjson"
_ERRORS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": schemas.ErrorJson, "description": "The request is refused."},
    503: {
        "model": schemas.ErrorJson,
        "description": "The queue is full.",
        "headers": {"Retry-After": {"required": True, "schema": {"type": "integer"}}},
    },
}


def build_service(
    resolver: Resolver,
    defaults: JobOptions,
    helps: Mapping[str, str],
    *,
    token: str | None,
    max_bytes: int,
    queue: int,
) -> FastAPI:
    """Builds the app. `defaults` are the options that a request may change, and `helps` describe them."""
    app = FastAPIOffline(
        title="gapcoref",
        version=__version__,
        summary=f"Coreference resolution for English. A body may have up to {max_bytes:,} bytes.",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        telemetry={"tracing": False, "logs": False},  # These would record queries and errors' messages.
        exception_handlers=dict.fromkeys(gateway.REFUSALS, gateway.error_response),
        dependencies=[Security(HTTPBearer(auto_error=False))] if token else [],  # `guarded` checks it.
        responses=_ERRORS,
        generate_unique_id_function=lambda route: route.name,
    )
    app.add_middleware(gateway.guarded, token=token)
    short, long = WorkQueue(queue, queue * _SHORT_BYTES), WorkQueue(queue, _LARGEST_BODIES * max_bytes)
    resolvers = {
        scheme: Resolver(resolver._model, scheme=scheme, max_characters=resolver.max_characters)
        for scheme in SCHEMES
    }
    model, switches = Path(defaults.model).name, page.switches_of(defaults, helps)
    resolve_query: Any = schemas.query_model(
        [*defaults.for_json, *_READING, "mentions", "aliases"], defaults, helps
    )
    choose_query: Any = schemas.query_model(_READING, defaults, helps)

    async def answer(request: Request, size: int, prepare: Callable[[], Work]) -> list[bytes]:
        parts = (short if size <= _SHORT_BYTES else long).parts(size, prepare)
        return await gateway.while_connected(request, parts)

    @app.post(
        "/resolve",
        response_model=schemas.ResolutionJson | list[schemas.ResolutionJson],
        openapi_extra=schemas.RESOLVE_BODY,
    )
    async def resolve(request: Request, query: Annotated[resolve_query, Query()]) -> Response:
        """Gives a record's clusters and quotations as `gapcoref resolve --json` does. A list gets a list."""
        body = await gateway.body_of(request, max_bytes)
        text = work.text_of(body)
        is_json = work.is_json(text, request.headers.get("content-type", ""))

        def prepare() -> Work:
            options = work.with_query(defaults, dict(query))
            records = work.records_in(text, options, as_json=is_json)
            return work.resolving(resolvers[options.scheme], records, options)

        parts = await answer(request, len(body), prepare)
        if is_json and text.lstrip().startswith("["):
            return Response(b"[%b]\n" % b", ".join(map(bytes.rstrip, parts)), media_type=_JSON)
        return Response(b"".join(parts), media_type=_JSON if len(parts) == 1 else _JSON_LINES)

    @app.post("/choose", response_model=schemas.ChoiceJson, openapi_extra=schemas.CHOOSE_BODY)
    async def choose(request: Request, query: Annotated[choose_query, Query()]) -> Response:
        """Gives the probability that a pronoun refers to each of some candidates, or to none of them."""
        body, options = await gateway.body_of(request, max_bytes), work.with_query(defaults, dict(query))
        [choice] = await answer(
            request, len(body), lambda: work.choosing(resolvers[options.scheme], work.text_of(body), options)
        )
        return Response(choice, media_type=_JSON)

    @app.get("/health")
    async def health() -> schemas.HealthJson:
        """Answers at once, however busy the model is."""
        requests = short.requests + long.requests
        return schemas.HealthJson(status="ok", version=__version__, model=model, requests=requests)

    @app.get("/", include_in_schema=False)
    async def empty_page() -> Response:
        return HTMLResponse(page.page_of(model, switches, {}))

    @app.post("/", include_in_schema=False)
    async def filled_page(request: Request) -> Response:
        form: dict[str, str] = {}
        try:
            body = await gateway.body_of(request, max_bytes)
            form = dict(await run_in_threadpool(parse_qsl, body.decode(errors="replace")))
            options = work.with_query(defaults, {"rewrite": True} | {name: name in form for name in switches})
            record = InputRecord("Mentions", None, form.get("text", "").replace("\r\n", "\n"))
            [results] = await answer(
                request, len(body), lambda: work.resolving(resolver, [record], options, page.render)
            )
        except gateway.REFUSALS as error:
            refused = gateway.as_http_error(error)
            with_cause = page.page_of(model, switches, form, error=refused.detail)
            return HTMLResponse(with_cause, refused.status_code, refused.headers)
        return HTMLResponse(page.page_of(model, switches, form, results=results.decode()))

    return app
