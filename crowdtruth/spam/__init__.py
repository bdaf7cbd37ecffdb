"""Spam filtering: `evidence` is the default, and `cosine` is the paper's rule."""
