"""verifiers finds a taskset by its top-level module: PYTHONPATH=examples/frameworks vf-eval haggler-games ..."""

from haggler.api.frameworks.verifiers import GameTaskset, Play

__all__ = ["GameTaskset", "Play"]
