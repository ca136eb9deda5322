"""The audit's checks, one in each file."""
