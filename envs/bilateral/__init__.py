"""Bilateral bargaining over one price."""
