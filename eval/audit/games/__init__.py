"""What each kind of game lets an audit vary and read."""
