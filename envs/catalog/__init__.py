"""Products, money, and the reading of catalogues in any usual format."""
