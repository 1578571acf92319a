"""From a variant's name, as people write it, to an allele or a protein change, and back."""
