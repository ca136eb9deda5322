"""An outcome in, a number out."""
