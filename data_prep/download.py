"""The folder of downloads and caches, and the open corpora, fetched into it from pinned commits."""

import hashlib
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

import platformdirs

from gapcoref.data_prep.atomic import atomic_path
from gapcoref.data_prep.errors import DownloadError, InputError
from gapcoref.data_prep.progress import log, progress_bar

UPSTREAM = "https://raw.githubusercontent.com"
_RETRIES = 3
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

    def is_at(self, path: Path) -> bool:
        if not path.is_file() or path.stat().st_size != self.size:
            return False
        return hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256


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
    wanted = [file for file in manifest()[corpus] if not file.is_at(folder / file.path)]
    if not wanted:
        return folder
    size = sum(file.size for file in wanted)
    log.info("Fetching %s (%.1f MB)", corpus, size / 1e6)
    pool = ThreadPoolExecutor(_CONNECTIONS)
    try:
        with progress_bar(corpus, size, unit="B") as bar:
            for file in pool.map(lambda file: _obtain(file, folder / file.path), wanted):
                bar.update(file.size)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return folder


def _obtain(file: RemoteFile, target: Path) -> RemoteFile:
    from urllib.request import url2pathname

    mirror = os.environ.get("GAPCOREF_DATA_MIRROR") or UPSTREAM
    with atomic_path(target) as partial:
        if mirror.lower().startswith(("http://", "https://")):
            _download(file, f"{mirror.rstrip('/')}/{file.origin}/{quote(file.path)}", partial)
        else:
            folder = url2pathname(urlsplit(mirror).path) if mirror.startswith("file:") else mirror
            source = Path(folder).expanduser() / file.origin / file.path
            if not file.is_at(source):
                fault = "does not match its checksum" if source.is_file() else "does not exist"
                raise DownloadError(f"{source} {fault}; check GAPCOREF_DATA_MIRROR")
            shutil.copyfile(source, partial)
    return file


def _download(file: RemoteFile, address: str, target: Path) -> None:
    import pooch
    import requests

    def receive(url: str, path: str, _: object) -> None:
        """Unlike pooch's own downloader, gives up on a lasting refusal and stops at the expected size."""
        with requests.get(url, stream=True, timeout=_TIMEOUT_SECONDS) as response:
            if 400 <= response.status_code < 500 and response.status_code not in _PASSING_STATUSES:
                raise _failure(address, f"the server answered {response.status_code} {response.reason}")
            response.raise_for_status()
            with Path(path).open("wb") as received:
                for chunk in response.iter_content(1 << 16):
                    received.write(chunk)
                    if received.tell() > file.size:
                        break
        shutil.copymode(target, path)  # A temporary file is private, but a cache may be shared.

    pooch.get_logger().setLevel("WARNING")  # It would print each address, with any password.
    names = {"registry": {target.name: file.sha256}, "urls": {target.name: address}}
    try:
        pooch.Pooch(target.parent, "", retry_if_failed=_RETRIES, **names).fetch(
            target.name, downloader=receive
        )
    except requests.HTTPError as error:
        raise _failure(address, f"the server kept answering {error.response.status_code}") from error
    except requests.RequestException as error:
        raise _failure(address, f"the connection failed: {type(error).__name__}") from error
    except ValueError as error:
        raise _failure(address, "what arrived does not match its checksum") from error


def _failure(address: str, cause: str) -> DownloadError:
    parts = urlsplit(address)
    without_password = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    return DownloadError(
        f"cannot download {without_password}: {cause}. Run the command again to resume, "
        "or set GAPCOREF_DATA_MIRROR to an address or folder that holds the corpora"
    )
