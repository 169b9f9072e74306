"""Parquet in and out. These modules need the extra `parquet`."""
