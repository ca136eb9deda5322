"""Trains the value network, on games simulated against scripted counterparts."""
