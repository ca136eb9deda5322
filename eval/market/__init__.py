"""What the market adds to an evaluation: the viewer and the business view."""
