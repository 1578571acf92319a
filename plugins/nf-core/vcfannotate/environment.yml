channels:
  - local # where `conda build plugins/conda` leaves vcf-annotate
  - conda-forge
  - bioconda
dependencies:
  - vcf-annotate=0.2.0
