"""Names the cache folder, and downloads the open corpora into it from pinned commits."""

import hashlib
import json
import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

import platformdirs

from gapcoref.data_prep.utilities.atomic import reporting_full_disk
from gapcoref.data_prep.utilities.errors import DownloadError, InputError
from gapcoref.data_prep.utilities.progress import log, progress_bar

UPSTREAM = "https://raw.githubusercontent.com"
_RETRIES = 3
_CONNECTIONS = 6


def home() -> Path:
    return Path(os.environ.get("GAPCOREF_HOME") or platformdirs.user_cache_dir("gapcoref")).expanduser()


def features_folder() -> Path:
    return home() / "features"


def converted_folder() -> Path:
    return home() / "converted"


class RemoteFile(NamedTuple):
    origin: str
    """The origin has the form owner/repository/commit."""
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
    """Downloads a corpus's missing and damaged files, and returns its folder, laid out as upstream."""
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
            for file in pool.map(lambda file: _download(file, folder / file.path), wanted):
                bar.update(file.size)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    return folder


def _download(file: RemoteFile, target: Path) -> RemoteFile:
    from urllib.request import url2pathname

    import pooch

    mirror = os.environ.get("GAPCOREF_DATA_MIRROR") or UPSTREAM
    if mirror.lower().startswith(("http://", "https://")):
        source = f"{mirror.rstrip('/')}/{file.origin}/{quote(file.path)}"
        downloader, retries = pooch.HTTPDownloader(chunk_size=1 << 16), _RETRIES
    else:
        folder = url2pathname(urlsplit(mirror).path) if mirror.startswith("file:") else mirror
        source = str(Path(folder).expanduser() / file.origin / file.path)
        downloader, retries = lambda source, copy, _: shutil.copyfile(source, copy), 0
    pooch.get_logger().setLevel("WARNING")  # It would print each address, with any password.
    fetcher = pooch.Pooch(target.parent, "", {target.name: file.sha256}, {target.name: source}, retries)
    try:
        with reporting_full_disk(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            fetcher.fetch(target.name, downloader=downloader)
    except (OSError, ValueError) as error:  # The errors of `requests` are among these.
        raise DownloadError(
            f"cannot download {without_password(f'{source}: {error}')}. Run the command again to resume, "
            "or set GAPCOREF_DATA_MIRROR to an address or folder that holds the corpora"
        ) from error
    target.chmod(target.parent.stat().st_mode & 0o666)  # pooch makes it private; a cache may be shared.
    return file


def without_password(message: str) -> str:
    return re.sub(r"//[^/\s]*@", "//", message)
