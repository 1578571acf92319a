name: vcfannotate
description: Add pathogenicity scores for missense variants and in-frame indels to a VCF
keywords:
  - vcf
  - annotation
  - missense
  - indel
  - pathogenicity
tools:
  - vcfannotate:
      description: Pathogenicity scores for missense variants and in-frame indels
      doi: no DOI available
      licence:
        - MIT
      identifier: ""
input:
  - - meta:
        type: map
        description: Groovy Map with sample information, e.g. `[ id:'sample1' ]`
    - vcf:
        type: file
        description: Variants on GRCh37 or GRCh38, sorted by position
        pattern: "*.{vcf,vcf.gz,bcf}"
        ontologies: []
    - tbi:
        type: file
        description: Their index, which is not read and may be `[]`
        pattern: "*.{tbi,csi}"
        ontologies: []
  - - meta2:
        type: map
        description: Groovy Map with CADD's information, e.g. `[ id:'cadd' ]`
    - cadd:
        type: file
        description: CADD's table for GAE_CADD, or `[]`
        pattern: "*.tsv.gz"
        ontologies: []
    - cadd_tbi:
        type: file
        description: Its index, or `[]`
        pattern: "*.tbi"
        ontologies: []
  - - meta3:
        type: map
        description: Groovy Map with the store's information, e.g. `[ id:'panel' ]`
    - store:
        type: directory
        description: A score store to lay over the packaged one, or `[]`
output:
  vcf:
    - - meta:
          type: map
          description: Groovy Map with sample information, e.g. `[ id:'sample1' ]`
      - ${prefix}.vcf.gz:
          type: file
          description: The annotated variants
          pattern: "*.vcf.gz"
          ontologies: []
  tbi:
    - - meta:
          type: map
          description: Groovy Map with sample information, e.g. `[ id:'sample1' ]`
      - ${prefix}.vcf.gz.tbi:
          type: file
          description: Their index
          pattern: "*.vcf.gz.tbi"
          ontologies: []
  stats:
    - - meta:
          type: map
          description: Groovy Map with sample information, e.g. `[ id:'sample1' ]`
      - ${prefix}_mqc.json:
          type: file
          description: Counts for MultiQC
          pattern: "*_mqc.json"
          ontologies: []
  report:
    - - meta:
          type: map
          description: Groovy Map with sample information, e.g. `[ id:'sample1' ]`
      - ${prefix}.html:
          type: file
          description: A self-contained report
          pattern: "*.html"
          ontologies: []
  versions_vcfannotate:
    - - ${task.process}:
          type: string
          description: The name of the process
      - vcfannotate:
          type: string
          description: The name of the tool
      - python3 -m annotator --version:
          type: eval
          description: The command that prints its version
topics:
  versions:
    - - ${task.process}:
          type: string
          description: The name of the process
      - vcfannotate:
          type: string
          description: The name of the tool
      - python3 -m annotator --version:
          type: eval
          description: The command that prints its version
authors:
  - the vcf-annotate project
