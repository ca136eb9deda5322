"""Watching a run: logs, validation and checkpoints."""
