"""The HTTP service of `gapcoref serve`. It needs the extra `serve`."""
