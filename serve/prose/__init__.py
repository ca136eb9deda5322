"""Reads a customer's English by rule. Nothing read here binds until the customer confirms it."""
