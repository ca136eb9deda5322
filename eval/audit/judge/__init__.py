"""The optional model judge."""
