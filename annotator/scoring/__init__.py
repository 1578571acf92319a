"""From a protein change to its score, its evidence points and its notes."""
