"""The business view: what each player makes in money."""
