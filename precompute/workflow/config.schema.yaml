$schema: https://json-schema.org/draft/2020-12/schema
description: The workflow's settings, which docs/cluster.md explains.
type: object
additionalProperties: false
properties:
  out: {type: string, default: precomputed}
  shards: {type: integer, minimum: 1, default: 16}
  genes: {type: string}
  fasta: {type: string}
  vcf: {type: string}
  structures: {type: [string, array], items: {type: string}}
  alignments: {type: [string, array], items: {type: string}}
  homologues: {type: [string, array], items: {type: string}}
  model: {type: string}
  replace_packaged: {type: boolean, default: false}
  device: {enum: [auto, cpu, cuda, mps], default: auto}
  urls: {type: object, additionalProperties: {type: string}, default: {}}
  command: {type: string, default: vcf-annotate}
