"""Two-sided games of alternating offers, or duels: what the bilateral, multi-issue and supply games share."""
