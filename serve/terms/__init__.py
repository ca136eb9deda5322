"""The service for deals of several terms. It plays the engine's own game, with one counterpart in each negotiation."""
