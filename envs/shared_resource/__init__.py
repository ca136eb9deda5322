"""Talk, then sealed purchases from a shared supply (Yao, Zou and Hawkins, arXiv 2605.01750)."""
