"""One task-neutral trainer with its checkpoints, and the task of training the ranker."""
