"""The dialogue dialect in other languages than English."""

from haggler.compat.finder import forward

forward(__name__)
