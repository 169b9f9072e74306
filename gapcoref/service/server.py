"""Runs the app in uvicorn until a signal stops it."""

import os
import signal
import socket
import warnings

import uvicorn
from starlette.types import ASGIApp

from gapcoref.data_prep.utilities.errors import GapcorefWarning, InputError


def listening_on(host: str, port: int) -> socket.socket:
    """Takes the port before the model is loaded, so that a port in use is reported at once."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        cause = (error.strerror or str(error)).partition(" (")[0].lower()
        raise InputError(f"cannot listen on {host}, port {port}: {cause}; see --host and --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each answer would wait for an ACK.
    return listener


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve_until_stopped(app: ASGIApp, listener: socket.socket) -> None:
    """SIGTERM or Ctrl-C ends the process when the requests in hand are answered; a second Ctrl-C, now."""
    # Uvicorn passes the signal on when it is done. A normal exit would wait for a text whose client has gone.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: os._exit(0))
    warnings.simplefilter("ignore", GapcorefWarning)  # A warning about an input may quote it.
    config = uvicorn.Config(
        app, lifespan="off", ws="none", log_config=None, log_level="warning", access_log=False
    )
    uvicorn.Server(config).run([listener])
