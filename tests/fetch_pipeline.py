"""Installs spaCy's English pipeline, which the ensemble's tests need, from wherever it can be had."""

import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib.util import find_spec
from pathlib import Path

PIPELINE, VERSION = "en_core_web_sm", "3.8.0"


def succeeds(*command):
    try:
        return subprocess.run(command, capture_output=True, timeout=180).returncode == 0
    except subprocess.TimeoutExpired:
        return False


def from_conda_forge():
    """The package is pure data, so it is copied into this environment without its dependencies."""
    for client in filter(shutil.which, ("micromamba", "mamba", "conda")):
        with tempfile.TemporaryDirectory() as scratch:
            prefix, package = Path(scratch, "env"), f"spacy-model-{PIPELINE}={VERSION}"
            options = [
                "--yes",
                "--no-deps",
                "--prefix",
                prefix,
                "--override-channels",
                "--channel",
                "conda-forge",
            ]
            if succeeds(client, "create", *options, package):
                for metadata in prefix.rglob(f"{PIPELINE}-*.dist-info"):
                    for folder in (metadata, metadata.with_name(PIPELINE)):
                        shutil.copytree(
                            folder, Path(sysconfig.get_path("purelib"), folder.name), dirs_exist_ok=True
                        )
                    return True
    return False


def from_spacy():
    return succeeds(sys.executable, "-m", "spacy", "download", f"{PIPELINE}-{VERSION}", "--direct")


if __name__ == "__main__" and not (find_spec(PIPELINE) or from_conda_forge() or from_spacy()):
    sys.stderr.write(f"Could not fetch spaCy's {PIPELINE}, so the tests that parse will be skipped.\n")
