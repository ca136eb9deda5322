"""One seller, several items and several buyers (Liu et al., arXiv 2609.33289)."""
