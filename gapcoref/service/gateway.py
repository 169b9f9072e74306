"""Every request passes through here: access is checked, the body is bounded, and a fault becomes one line."""

import asyncio
import time
import traceback
from collections.abc import Coroutine
from typing import Any, TypeVar

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gapcoref.data_prep.formats.jsonlines import json_line
from gapcoref.data_prep.utilities.errors import InputError
from gapcoref.data_prep.utilities.messages import one_line
from gapcoref.data_prep.utilities.progress import log
from gapcoref.service.access import refusal

_Value = TypeVar("_Value")
_UPLOAD_SECONDS = 60
REFUSALS = (HTTPException, InputError, RequestValidationError, ValidationError, ClientDisconnect)


def as_http_error(error: Exception) -> HTTPException:
    """Gives one of the `REFUSALS` its status and its cause."""
    match error:
        case HTTPException():
            return error
        case ClientDisconnect():
            return HTTPException(499, "the client has gone")  # Only the log sees this, by nginx's number.
        case RequestValidationError() | ValidationError():
            first = error.errors()[0]
            name = first["loc"][isinstance(error, RequestValidationError)]  # That begins with "query".
            cause = (
                "there is no such option; see /docs" if first["type"] == "extra_forbidden" else first["msg"]
            )
            if name in ("pronoun", "candidates") and first["type"] == "string_type":
                cause = "give words of the text, or their [start, end]"
            return HTTPException(422, f"{name}: {cause[0].lower()}{cause[1:]}")
    return HTTPException(422, str(error))


async def error_response(_: Request | None, error: Exception) -> Response:
    refused = as_http_error(error)
    body = json_line({"error": one_line(refused.detail)})
    response = Response(body, refused.status_code, refused.headers, "application/json")
    for scheme in ("Bearer", "Basic") if refused.status_code == 401 else ():  # Basic makes a browser ask.
        response.headers.append("WWW-Authenticate", f'{scheme} realm="gapcoref"')
    return response


def guarded(app: ASGIApp, token: str | None) -> ASGIApp:
    """Checks access, and logs a line for each request. The line holds nothing that the client wrote."""

    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), None

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(
                    {"X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff"}
                )
            await send(message)

        refused = refusal(Headers(scope=scope), token)
        try:
            handler = await error_response(None, HTTPException(*refused)) if refused else app
            await handler(scope, receive, sending)
        except Exception as error:  # Its message may quote the text, so only its place is logged.
            log.error("%s%s", "".join(traceback.format_tb(error.__traceback__)), type(error).__name__)
            if status is None:
                fault = HTTPException(500, "this is a fault of gapcoref; the server's log says where")
                await (await error_response(None, fault))(scope, receive, sending)
        path = getattr(scope.get("route"), "path", "-")
        log.info("%s %s %.0f ms", status, path, 1000 * (time.perf_counter() - started))

    return handle


async def body_of(request: Request, limit: int) -> bytes:
    """Refuses a body by its stated length before reading it, or else as soon as it passes the limit."""
    too_large = HTTPException(413, f"the body is over {limit:,} bytes; split it, or raise --max-bytes")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    if request.headers.get("content-encoding", "identity") != "identity":
        raise HTTPException(415, "the body is compressed; send it as it is")
    body = bytearray()
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):  # A stalled client must not hold up a shutdown.
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
    except TimeoutError:
        raise HTTPException(408, f"the body did not arrive within {_UPLOAD_SECONDS} seconds") from None
    return bytes(body)


async def while_connected(request: Request, work: Coroutine[Any, Any, _Value]) -> _Value:
    """Cancels the work if the client leaves, so that its retries do not pile up. The body must be read."""
    working, leaving = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
    leaving.cancel()
    if working.cancel():
        raise ClientDisconnect
    return working.result()
