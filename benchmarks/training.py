"""Training speed and memory from the feature cache: one epoch of an experiment, as a whole process.

python benchmarks/training.py [EXPERIMENT]

The first run fills the cache, and the encoder's memory then counts too; run it again for the figures.
"""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from e2e_coref.training.checkpoint import load_checkpoint

with tempfile.TemporaryDirectory() as folder:
    command = ["train", *sys.argv[1:], "--out", folder, "--set", "training.schedule.epochs=1"]
    subprocess.run(
        [sys.executable, "-m", "gapcoref", "--quiet", *command], check=True, stdout=subprocess.DEVNULL
    )
    progress, _ = load_checkpoint(Path(folder, "checkpoints", "ranker.h5"))

peak_bytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (
    1 if sys.platform == "darwin" else 1024
)
print(f"{progress.units:,} words at {progress.units / progress.seconds:,.0f} words a second")
print(f"peak memory {peak_bytes / 1e9:.1f} GB")
