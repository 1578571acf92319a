"""From an allele on an assembly to what it does to a protein. Nothing here knows of scores."""
