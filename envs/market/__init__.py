"""The market: one seller, one item, and several buyers with hidden budgets."""
