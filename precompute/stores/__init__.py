"""Builds, writes, merges and verifies the stores that the annotator reads."""
