"""Offer logs: what real buyers and their sellers offered each other, from a spreadsheet or from the service."""
