"""The packaged method, which scores every substitution and indel of a protein at once."""
