"""Runs the pretrained ESM models, and caches what they give."""
