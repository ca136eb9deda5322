"""The market: one seller, one item, and several buyers with hidden budgets."""

from haggler.compat.finder import forward

forward(__name__)
