"""Evaluation: playing held-out games, their statistics, and the report."""
