"""Plumbing that knows nothing of genetics: arrays, HDF5, files and cores."""
