"""An interview with one party before a negotiation, after Bergen and Kraus (arXiv 2606.11379)."""
