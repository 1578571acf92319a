"""Builds the transcript index from a gene annotation and sequences."""
