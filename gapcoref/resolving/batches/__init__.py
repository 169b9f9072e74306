"""Batches that survive being killed, in one process or on Ray."""
