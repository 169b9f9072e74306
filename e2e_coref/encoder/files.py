"""Finds an encoder's files: in a folder, in the Hugging Face cache, or by downloading them once."""

import json
from dataclasses import dataclass
from pathlib import Path

from data_prep.errors import DownloadError, ModelError
from data_prep.progress import log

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
    return [_hub_file(name, revision, file) for file in FILE_NAMES][-1].parent


def _hub_file(name: str, revision: str, file: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        if isinstance(cached := try_to_load_from_cache(name, file, revision=revision), str):
            return Path(cached)
        log.info("Downloading %s of the encoder %s; this happens once.", file, name)
        return Path(hf_hub_download(name, file, revision=revision))
    except Exception as error:  # The hub raises its own errors, its HTTP client's and the system's.
        reason = (str(error).strip().splitlines() or [type(error).__name__])[0]
        raise DownloadError(
            f"cannot download {file} of the encoder {name} ({reason}). Connect to the network once, or set "
            "HF_ENDPOINT or HTTPS_PROXY; or run `gapcoref model export MODEL DIR` on a machine that has "
            "a network and pass that folder as the model."
        ) from error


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
