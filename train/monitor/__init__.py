"""Watches a run from the outside."""
