"""Trained models, and search."""
