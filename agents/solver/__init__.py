"""The market's exact optimum, as a player and as a grader."""

from haggler.compat.finder import forward

forward(__name__)
