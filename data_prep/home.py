"""Where downloads and caches are kept."""

import os
from pathlib import Path

import platformdirs


def home() -> Path:
    return Path(os.environ.get("GAPCOREF_HOME") or platformdirs.user_cache_dir("gapcoref")).expanduser()


def features_folder() -> Path:
    return home() / "features"


def converted_folder() -> Path:
    return home() / "converted"
