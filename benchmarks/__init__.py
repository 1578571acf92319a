"""Times vcf-annotate beside its peers. See docs/speed.md."""
