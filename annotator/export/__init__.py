"""Writes the scores as indexed files that VEP, bcftools and vcfanno read."""
