# From the repository's root: conda build -c conda-forge -c bioconda plugins/conda
package:
  name: vcf-annotate
  version: "0.2.0"

source:
  path: ../..

build:
  noarch: python
  number: 0
  script: "{{ PYTHON }} -m pip install --no-deps --no-build-isolation ."
  entry_points:
    - vcf-annotate = annotator.cli:main

requirements:
  host:
    - pip
    - python >=3.14
    - setuptools >=68
  run:
    - python >=3.14
    - click >=8.2
    - h5py >=3.15
    - numpy >=2.0
    - openpyxl >=3.1
    - pysam >=0.24
    - python-isal >=1.7,<2

test:
  commands:
    - vcf-annotate --version
    - vcf-annotate lookup TP53:p.R175H

about:
  license: MIT
  license_file: LICENSE
  summary: Pathogenicity scores for missense variants and in-frame indels, added to a VCF
