"""Many parties and binding commitments (Benac et al., arXiv 2603.14066)."""
