"""The release's number, which packaging reads without importing anything else."""

VERSION = "0.2.0"
