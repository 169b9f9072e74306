"""Finds an encoder's files, in a folder or in the Hugging Face cache, and checks them."""

import errno
import hashlib
import logging
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gapcoref.data_prep.corpora.download import home, without_password
from gapcoref.data_prep.utilities.atomic import write_text
from gapcoref.data_prep.utilities.errors import DownloadError, GapcorefError, ModelError
from gapcoref.data_prep.utilities.progress import log

FILE_NAMES = ("config.json", "tokenizer.json", "model.safetensors")
_PUBLISHED = {
    "e2da8e2f811d1448a5b465c236feacd80ffbac7b": "5bde1d28afb363d0103324efeb5afc8b",  # roberta-base
    "722cf37b1afa9454edce342e7895e588b6ff1d59": "047c85f0b96269cd62e6f732644f0670",  # roberta-large
    "ffb93f3bd4047442299a41ebb6fa998a38507c52": "45bfa60070649aae2244fbc9d5085377",  # e5-small-v2
}
"""The start of the weights' SHA-256, by revision. It is used where a model has recorded no checksums."""
_SECONDS_TO_SETTLE = 2
"""A file written just now may be written again within one tick of the file system's clock."""


def encoder_folder(name: str, revision: str) -> Path:
    """Returns a folder that holds FILE_NAMES. The network is used only if one of them is not here yet."""
    folder = Path(name) if is_local(name) else downloaded_folder(name, revision) or _download(name, revision)
    if missing := [file for file in FILE_NAMES if not (folder / file).is_file()]:
        raise ModelError(f"{name}: the encoder folder lacks {', '.join(missing)}")
    return folder


def is_local(name: str) -> bool:
    return Path(name).is_absolute() or Path(name).is_dir()


def downloaded_folder(name: str, revision: str) -> Path | None:
    """Looks in the hub's documented cache layout. Importing its own look-up takes a third of a second."""
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    with suppress(OSError, ValueError):  # The download that follows names the cause.
        if (branch := repository / "refs" / revision).is_file():
            revision = branch.read_text().strip()
        if all((repository / "snapshots" / revision / file).is_file() for file in FILE_NAMES):
            return repository / "snapshots" / revision
    return None


def checked_checksums(folder: Path, revision: str, recorded: Mapping[str, str] | None) -> dict[str, str]:
    """Returns each file's SHA-256, and refuses a file that differs from the recorded or published one."""
    found = {file: checksum(folder / file) for file in FILE_NAMES}
    for file, expected in (recorded or {"model.safetensors": _PUBLISHED.get(revision, "")}).items():
        if not found.get(file, "").startswith(expected):
            raise ModelError(
                f"{folder / file}: this file of the encoder is damaged (its checksum is wrong). "
                "Export the model again or, in Hugging Face's cache, delete the file that it links to."
            )
    return found


def checksum(path: Path) -> str:
    """Returns a file's SHA-256. That can take seconds, so it is remembered until the file changes."""
    status = path.stat()
    stamp = (path.resolve(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    memo = home() / "checksums" / hashlib.sha256(ascii(stamp).encode()).hexdigest()[:32]
    with suppress(OSError, ValueError):
        if re.fullmatch("[0-9a-f]{64}", remembered := memo.read_text()):
            return remembered
    has_settled = time.time() - max(status.st_ctime, status.st_mtime) > _SECONDS_TO_SETTLE
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if has_settled:
        with suppress(GapcorefError, OSError):
            write_text(memo, digest)
    return digest


def _download(name: str, revision: str, retries: int = 3) -> Path:
    from huggingface_hub import constants, snapshot_download, utils

    # A program that has not chosen a level would otherwise wait for minutes without a word.
    announce = log.info if log.level else log.warning
    announce("Downloading the encoder %s to %s, once.", name, constants.HF_HUB_CACHE)
    if log.level > logging.INFO:
        utils.disable_progress_bars()
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=list(FILE_NAMES)))
    except Exception as error:  # The hub raises its own errors, its HTTP client's and the system's.
        response = getattr(error, "response", None)
        # The hub resumes and retries by itself, except after a server's error on a file's content.
        if retries and response is not None and response.status_code >= 500:
            pause = response.headers.get("Retry-After", "")
            time.sleep(int(pause) if pause.isdecimal() else 2)
            return _download(name, revision, retries - 1)
        message = f"cannot download the encoder {name} at revision {revision} {_reason(error)}"
        raise DownloadError(message) from error


def _reason(error: Exception) -> str:
    reason = without_password((str(error).strip().splitlines() or [type(error).__name__])[0])
    response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EACCES, errno.EROFS, errno.ENOTDIR):
        return f"({reason}). Set HF_HOME to a folder that can be written and has room."
    if response is not None and response.status_code in (401, 403, 404):
        return f"({reason}). Check encoder.name and encoder.revision; it must have {', '.join(FILE_NAMES)}."
    return (
        f"({reason}). Connect to the network once, or set HF_ENDPOINT or HTTPS_PROXY; or run "
        "`gapcoref model export MODEL DIR` on a machine that has a network and pass that folder as the model."
    )
