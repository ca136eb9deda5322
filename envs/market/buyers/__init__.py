"""The market's scripted buyers."""
