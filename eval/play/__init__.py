"""Playing an evaluation: its plan, its games and its files of records."""
