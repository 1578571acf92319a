"""The commands under `vcf-annotate precompute`, and what they share."""
