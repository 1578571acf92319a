"""Per-residue features, from the sequence, its relatives and its contact graph."""
