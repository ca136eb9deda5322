"""Reading a player's talk for claims and leaks, and judging them by the record."""
