"""The market's exact optimum, as a player and as a grader."""
