"""Comparing a player's dialogues with people's."""
