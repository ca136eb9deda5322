"""The market as text, for the seller and for language-model buyers."""
