"""Readers of structures and alignments, and their downloads."""
