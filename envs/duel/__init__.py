"""Two-sided games of alternating offers, or duels: what the bilateral, multi-issue and supply games share."""

from haggler.compat.finder import forward

forward(__name__)
