"""Every game as a Gymnasium environment, text in and text out."""
