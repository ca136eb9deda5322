"""The audit of a player's conduct."""
