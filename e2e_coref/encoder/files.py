"""Finds an encoder's files, in a folder or in the Hugging Face cache, and checks them."""

import errno
import hashlib
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from gapcoref.data_prep.atomic import write_text
from gapcoref.data_prep.download import home
from gapcoref.data_prep.errors import DownloadError, GapcorefError, ModelError
from gapcoref.data_prep.progress import log, progress_bar

FILE_NAMES = ("config.json", "tokenizer.json", "model.safetensors")
_PUBLISHED = {
    "e2da8e2f811d1448a5b465c236feacd80ffbac7b": "5bde1d28afb363d0103324efeb5afc8b",  # roberta-base
    "722cf37b1afa9454edce342e7895e588b6ff1d59": "047c85f0b96269cd62e6f732644f0670",  # roberta-large
    "ffb93f3bd4047442299a41ebb6fa998a38507c52": "45bfa60070649aae2244fbc9d5085377",  # e5-small-v2
}
"""By revision, how the weights' SHA-256 begins. It serves the hub's cache, and exports that recorded none."""
_SECONDS_BEFORE_RETRIES = (0.5, 2, 6)
_SECONDS_TO_SETTLE = 2
"""A file written just now may be written again within one tick of the file system's clock."""


def encoder_folder(name: str, revision: str) -> Path:
    """A folder that holds FILE_NAMES. The network is touched only for a file that is not yet here."""
    if is_local(name):
        if missing := [file for file in FILE_NAMES if not Path(name, file).is_file()]:
            raise ModelError(f"{name}: the encoder folder lacks {', '.join(missing)}")
        return Path(name)
    return downloaded_folder(name, revision) or _download(name, revision)


def is_local(name: str) -> bool:
    return Path(name).is_absolute() or Path(name).is_dir()


def downloaded_folder(name: str, revision: str) -> Path | None:
    """Reads the hub's documented layout, as importing its own look-up takes a third of a second."""
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}")
    with suppress(OSError, ValueError):  # The download that follows names the cause.
        if (branch := repository / "refs" / revision).is_file():
            revision = branch.read_text().strip()
        if all((repository / "snapshots" / revision / file).is_file() for file in FILE_NAMES):
            return repository / "snapshots" / revision
    return None


def checked_checksums(folder: Path, revision: str, recorded: Mapping[str, str] | None) -> dict[str, str]:
    """Each file's SHA-256. Refuses one that is not as `recorded`, or else as published for `revision`."""
    found = {file: checksum(folder / file) for file in FILE_NAMES}
    for file, expected in (recorded or {"model.safetensors": _PUBLISHED.get(revision, "")}).items():
        if not found.get(file, "").startswith(expected):
            raise ModelError(
                f"{folder / file}: this file of the encoder is damaged (its checksum is wrong). "
                "Export the model again or, in Hugging Face's cache, delete the file that it links to."
            )
    return found


def checksum(path: Path) -> str:
    """The SHA-256 of the whole file. That can take seconds, so it is remembered until the file changes."""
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


def _download(name: str, revision: str) -> Path:
    pauses = list(_SECONDS_BEFORE_RETRIES)
    while True:
        try:
            return _download_once(name, revision)
        except Exception as error:  # The hub raises its own errors, its HTTP client's and the system's.
            status = getattr(getattr(error, "response", None), "status_code", 0)
            # The hub retries a broken connection itself, but not a server that is busy.
            if not (pauses and (status >= 500 or status == 429)):
                raise DownloadError(
                    f"cannot download the encoder {name} at revision {revision} {_reason(error, status)}"
                ) from error
            time.sleep(pauses.pop(0))


def _download_once(name: str, revision: str) -> Path:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    def command_line_bar(*, desc: str = "", total: int | None = None, initial: int = 0, **_: Any) -> Any:
        return progress_bar(desc, total, unit="B", initial=initial)

    # Asking for the sizes fails at once where there is no network, while a download would keep trying.
    sizes = [get_hf_file_metadata(hf_hub_url(name, file, revision=revision)).size or 0 for file in FILE_NAMES]
    # A program that has not chosen a level would otherwise wait for minutes without a word.
    announce = log.info if log.level else log.warning
    announce(
        "Downloading the encoder %s (%.0f MB) to %s, once.", name, sum(sizes) / 1e6, constants.HF_HUB_CACHE
    )
    # The hub's own bar serves a program. The command line's also obeys --quiet and shows in a log.
    bar: Any = command_line_bar if log.level else None
    paths = [hf_hub_download(name, file, revision=revision, tqdm_class=bar) for file in FILE_NAMES]
    return Path(paths[-1]).parent


def _reason(error: Exception, status: int) -> str:
    reason = (str(error).strip().splitlines() or [type(error).__name__])[0]
    reason = re.sub(r"//[^/@\s]*@", "//", reason)  # An address may hold a password.
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EACCES, errno.EROFS, errno.ENOTDIR):
        return f"({reason}). Set HF_HOME to a folder that can be written and has room."
    if status in (401, 403, 404):
        return f"({reason}). Check encoder.name and encoder.revision; it must have {', '.join(FILE_NAMES)}."
    return (
        f"({reason}). Connect to the network once, or set HF_ENDPOINT or HTTPS_PROXY; or run "
        "`gapcoref model export MODEL DIR` on a machine that has a network and pass that folder as the model."
    )
