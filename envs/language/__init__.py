"""The dialogue dialect in other languages than English."""
