"""Model folders: finding, checking, loading, saving and exporting them. See docs/models.md."""
