"""What gapcoref keeps on disk. It deletes only folders that it made and can make again."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from e2e_coref.encoder.files import downloaded_folder
from gapcoref.data_prep.corpora.download import (
    converted_folder,
    corpus_folder,
    features_folder,
    home,
    manifest,
)
from gapcoref.store.manifest import read_manifest, shipped_models


def disk_use_text() -> str:
    corpora = map(corpus_folder, (*manifest(), "ontonotes"))
    kinds = {
        "features": _made_in(features_folder()),
        "corpus": filter(Path.is_dir, corpora),
        "encoder": _encoders(),
        "int8": _made_in(converted_folder()),
    }
    rows = [(_size(folder), kind, folder) for kind, folders in kinds.items() for folder in folders]
    rows.append((sum(size for size, _, _ in rows), "in all", Path()))
    lines = (
        f"{size_text(size):>9}  {kind:<8}  {folder if folder.name else ''}" for size, kind, folder in rows
    )
    return "\n".join([f"The cache is {home()}", *map(str.rstrip, lines)])


def clear_cache(*, corpora: bool) -> int:
    """The bytes freed."""
    downloaded = filter(Path.is_dir, map(corpus_folder, manifest())) if corpora else ()
    freed = 0
    for folder in (*_made_in(features_folder()), *_made_in(converted_folder()), *downloaded):
        if not folder.is_symlink():
            freed += _size(folder)
            shutil.rmtree(folder)
    return freed


def size_text(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


def _made_in(folder: Path) -> list[Path]:
    return sorted(filter(Path.is_dir, folder.glob("*-" + "[0-9a-f]" * 12)))


def _encoders() -> Iterator[Path]:
    encoders = (read_manifest(model).settings["encoder"] for model in shipped_models())
    for name, revision in sorted({(encoder.name, encoder.revision) for encoder in encoders}):
        if folder := downloaded_folder(name, revision):
            yield folder


def _size(folder: Path) -> int:
    size = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):  # A training may be writing here.
            size += path.stat().st_size if path.is_file() else 0
    return size
