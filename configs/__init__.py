"""Shipped markets, recipes and chat templates, and the reading of files that users bring."""
