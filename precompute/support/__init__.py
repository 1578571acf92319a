"""Plumbing that knows nothing of proteins: text files, checksums and worker processes."""
