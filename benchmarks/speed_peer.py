"""Sets up the peer: fastcoref in an environment of its own, and a model of F-coref's sizes.

The weights are random, which its speed hardly depends on. Run as a script, this file writes that model.
"""

import subprocess
import sys
from pathlib import Path

# fastcoref was written for transformers 4.
REQUIREMENTS = ("fastcoref==2.1.6", "torch==2.13.0", "transformers==4.57.6")
HEAD = {
    "max_span_length": 30,
    "top_lambda": 0.25,
    "ffnn_size": 1024,
    "dropout_prob": 0.3,
    "max_segment_len": 512,
}


def set_up(folder: Path, roberta: Path) -> tuple[Path, Path]:
    """The environment's Python and the model's folder. `roberta` lends its vocabulary and its sizes."""
    python, model, done = folder / "bin" / "python", folder / "model", folder / "set-up-with.txt"
    wanted = repr((REQUIREMENTS, HEAD))
    if not done.is_file() or done.read_text() != wanted:
        print(f"Setting up fastcoref in {folder}, once.", file=sys.stderr)
        for command in (
            [sys.executable, "-m", "venv", folder],
            [python, "-m", "pip", "install", "--quiet", *REQUIREMENTS],
            [python, __file__, roberta, model],
        ):
            if subprocess.run(list(map(str, command)), stdout=sys.stderr).returncode:
                sys.exit("error: fastcoref could not be set up; --no-peer leaves it out")
        done.write_text(wanted)
    return python, model


def write_model(roberta: str, target: str) -> None:
    import torch
    from fastcoref.coref_models.modeling_fcoref import FCorefModel
    from transformers import AutoConfig, RobertaTokenizerFast

    torch.manual_seed(0)
    config = AutoConfig.from_pretrained(roberta, num_hidden_layers=6)
    config.coref_head = HEAD
    FCorefModel(config).save_pretrained(target)
    RobertaTokenizerFast(tokenizer_file=f"{roberta}/tokenizer.json").save_pretrained(target)


if __name__ == "__main__":
    write_model(*sys.argv[1:])
