"""The folder of downloads and caches, and the open corpora, fetched into it from pinned commits."""

import hashlib
import json
import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import platformdirs

from gapcoref.data_prep.atomic import atomic_path
from gapcoref.data_prep.errors import DownloadError, InputError
from gapcoref.data_prep.progress import log, progress_bar

UPSTREAM = "https://raw.githubusercontent.com"
_SECONDS_BEFORE_RETRIES = (0.5, 2.0, 6.0)
_TIMEOUT_SECONDS = 30
_CONNECTIONS = 6
_PASSING_STATUSES = (408, 429)


def home() -> Path:
    return Path(os.environ.get("GAPCOREF_HOME") or platformdirs.user_cache_dir("gapcoref")).expanduser()


def features_folder() -> Path:
    return home() / "features"


def converted_folder() -> Path:
    return home() / "converted"


class RemoteFile(NamedTuple):
    origin: str
    """owner/repository/commit"""
    path: str
    size: int
    sha256: str

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


class _PassingFailure(Exception):
    """A failure that another try may not meet."""


@cache
def manifest() -> dict[str, list[RemoteFile]]:
    listed = json.loads(files(__package__).joinpath("checksums.json").read_text(encoding="utf-8"))
    return {
        corpus: [
            RemoteFile(origin, path, *facts)
            for origin, paths in origins.items()
            for path, facts in paths.items()
        ]
        for corpus, origins in listed.items()
    }


def corpus_folder(corpus: str) -> Path:
    return home() / "corpora" / corpus


def check_corpus(corpus: str) -> None:
    if corpus == "ontonotes":
        raise InputError(
            "OntoNotes is licensed by the LDC; prepare your copy with `gapcoref data ontonotes DIR`"
        )
    if corpus not in manifest():
        raise InputError(f"there is no corpus {corpus!r}; the corpora are {', '.join(manifest())}")


def fetch(corpus: str) -> Path:
    """The corpus's local folder, laid out as upstream. Missing and damaged files are downloaded first."""
    check_corpus(corpus)
    folder = corpus_folder(corpus)
    wanted = [file for file in manifest()[corpus] if not _is_intact(file, folder / file.path)]
    if not wanted:
        return folder
    size = sum(file.size for file in wanted)
    log.info("Fetching %s (%.1f MB)", corpus, size / 1e6)
    pool = ThreadPoolExecutor(_CONNECTIONS)
    try:
        with progress_bar(corpus, size, unit="B") as bar:
            for file, content in zip(wanted, pool.map(_obtain, wanted), strict=True):
                with atomic_path(folder / file.path) as partial:
                    partial.write_bytes(content)
                bar.update(file.size)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return folder


def _is_intact(file: RemoteFile, path: Path) -> bool:
    return path.is_file() and path.stat().st_size == file.size and file.matches(path.read_bytes())


def _obtain(file: RemoteFile) -> bytes:
    mirror = os.environ.get("GAPCOREF_DATA_MIRROR") or UPSTREAM
    if mirror.lower().startswith(("http://", "https://")):
        return _download(file, f"{mirror.rstrip('/')}/{file.origin}/{quote(file.path)}")
    folder = url2pathname(urlsplit(mirror).path) if mirror.startswith("file:") else mirror
    path = Path(folder).expanduser() / file.origin / file.path
    if not path.is_file():
        raise DownloadError(f"{path} does not exist; check GAPCOREF_DATA_MIRROR")
    if not _is_intact(file, path):
        raise DownloadError(f"{path} does not match its checksum; check GAPCOREF_DATA_MIRROR")
    return path.read_bytes()


def _download(file: RemoteFile, address: str) -> bytes:
    pauses = iter(_SECONDS_BEFORE_RETRIES)
    while True:
        try:
            return _request(file, address)
        except _PassingFailure as failure:
            if (pause := next(pauses, None)) is None:
                raise _failure(address, f"{failure} ({len(_SECONDS_BEFORE_RETRIES) + 1} tries)") from failure
            time.sleep(pause)


def _request(file: RemoteFile, address: str) -> bytes:
    import requests

    try:
        with requests.get(address, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            status = f"the server answered {response.status_code} {response.reason}"
            if response.status_code >= 500 or response.status_code in _PASSING_STATUSES:
                raise _PassingFailure(status)
            if not response.ok:
                raise _failure(address, status)
            content = _at_most(response.iter_content(1 << 16), file.size)
    except requests.Timeout as error:
        raise _PassingFailure("the server did not answer in time") from error
    except requests.RequestException as error:
        raise _PassingFailure(f"the connection failed: {type(error).__name__}") from error
    if not file.matches(content):
        raise _PassingFailure("what arrived does not match its checksum")
    return content


def _at_most(chunks: Iterator[bytes], size: int) -> bytes:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > size:
            break
    return bytes(content)


def _failure(address: str, cause: str) -> DownloadError:
    parts = urlsplit(address)
    without_password = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return DownloadError(
        f"cannot download {without_password}: {cause}. Run the command again to go on, "
        "or set GAPCOREF_DATA_MIRROR to an address or folder that holds the corpora"
    )
