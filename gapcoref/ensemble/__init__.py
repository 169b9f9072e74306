"""The folders, training stages and whole job of the models that answer GAP rows and nothing else."""
