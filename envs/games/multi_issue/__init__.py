"""Bargaining over several issues, with private points."""
