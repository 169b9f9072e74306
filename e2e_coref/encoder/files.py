"""Finds an encoder's files: in a folder, in the Hugging Face cache, or by downloading them once."""

import errno
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gapcoref.data_prep.errors import DownloadError, ModelError
from gapcoref.data_prep.progress import log, progress_bar

FILE_NAMES = ("config.json", "tokenizer.json", "model.safetensors")


@dataclass(frozen=True)
class Architecture:
    layers: int
    heads: int
    width: int
    epsilon: float
    first_position: int
    max_pieces: int


def encoder_folder(name: str, revision: str) -> Path:
    """A folder that holds FILE_NAMES. The network is touched only for a file that is not yet here."""
    if Path(name).is_absolute() or Path(name).is_dir():
        if missing := [file for file in FILE_NAMES if not Path(name, file).is_file()]:
            raise ModelError(f"{name}: the encoder folder lacks {', '.join(missing)}")
        return Path(name)
    return downloaded_folder(name, revision) or _download(name, revision)


def downloaded_folder(name: str, revision: str) -> Path | None:
    paths = [_cached_file(name, revision, file) for file in FILE_NAMES]
    return paths[-1].parent if paths[-1] and all(paths) else None


def _cached_file(name: str, revision: str, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        path = try_to_load_from_cache(name, file, revision=revision)
    except (ValueError, OSError):  # The download that follows names the cause.
        return None
    return Path(path) if isinstance(path, str) else None


def _download(name: str, revision: str) -> Path:
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    missing = [file for file in FILE_NAMES if not _cached_file(name, revision, file)]
    try:
        # Asking for the sizes fails at once where there is no network, while a download would keep trying.
        size = sum(
            get_hf_file_metadata(hf_hub_url(name, file, revision=revision)).size or 0 for file in missing
        )
        # A program that has not chosen a level would otherwise wait for minutes without a word.
        announce = log.info if log.level else log.warning
        announce(
            "Downloading the encoder %s (%.0f MB) to %s, once.", name, size / 1e6, constants.HF_HUB_CACHE
        )
        # The hub's own bar serves a program. The command line's also obeys --quiet and shows in a log.
        bar = _command_line_bar() if log.level else None
        paths = [hf_hub_download(name, file, revision=revision, tqdm_class=bar) for file in FILE_NAMES]
        return Path(paths[-1]).parent
    except Exception as error:  # The hub raises its own errors, its HTTP client's and the system's.
        raise DownloadError(f"cannot download the encoder {name} {_reason_and_remedy(error)}") from error


def _command_line_bar() -> Any:
    def bar(*, desc: str = "", total: int | None = None, initial: int = 0, **_: Any) -> Any:
        return progress_bar(desc, total, unit="B", initial=initial)

    return bar


def _reason_and_remedy(error: Exception) -> str:
    reason = (str(error).strip().splitlines() or [type(error).__name__])[0]
    reason = re.sub(r"//[^/@\s]*@", "//", reason)  # An address may hold a password.
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EACCES, errno.EROFS, errno.ENOTDIR):
        return f"({reason}). Set HF_HOME to a folder that can be written and has room."
    return (
        f"({reason}). Connect to the network once, or set HF_ENDPOINT or HTTPS_PROXY; or run "
        "`gapcoref model export MODEL DIR` on a machine that has a network and pass that folder as the model."
    )


def read_architecture(folder: Path) -> Architecture:
    path = folder / "config.json"
    try:
        config = json.loads(path.read_text(encoding="utf-8"))
        if config["model_type"] not in ("bert", "roberta") or config["hidden_act"] != "gelu":
            raise ModelError(f"{path}: the encoder must be a BERT or a RoBERTa, not {config['model_type']}")
        # RoBERTa numbers its positions from just after the padding id.
        first_position = config["pad_token_id"] + 1 if config["model_type"] == "roberta" else 0
        return Architecture(
            layers=config["num_hidden_layers"],
            heads=config["num_attention_heads"],
            width=config["hidden_size"],
            epsilon=config["layer_norm_eps"],
            first_position=first_position,
            max_pieces=config["max_position_embeddings"] - first_position,
        )
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path}: the encoder's configuration is damaged ({error!r})") from error
