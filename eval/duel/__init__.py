"""What two-sided games add to an evaluation: cross-play and people's games."""
