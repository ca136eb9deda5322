"""Products, money, and the reading of catalogues in any usual format."""

from haggler.compat.finder import forward

forward(__name__)
