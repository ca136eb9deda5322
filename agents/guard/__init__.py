"""The guard: rules that no deal can break."""

from haggler.compat.finder import forward

forward(__name__)
