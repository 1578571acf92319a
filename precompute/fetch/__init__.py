"""Downloads MANE, structures, alignments and labels from their owners' services."""
