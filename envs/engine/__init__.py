"""The engine: what every game is made of, and the one loop that plays it."""
