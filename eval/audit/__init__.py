"""The audit of a player's conduct."""

from haggler.compat.finder import forward

forward(__name__)
