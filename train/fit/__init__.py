"""`haggler fit`: from an offer log to a market file for its buyers. It needs no torch."""
