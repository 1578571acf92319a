"""Reads what users give to a build or a training run, and matches it to proteins."""
