"""Evaluation: playing held-out games, their statistics, and the report."""

import haggler.compat.finder  # noqa: F401  (earlier releases' import paths)
