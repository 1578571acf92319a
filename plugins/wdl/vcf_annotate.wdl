version 1.0

task VcfAnnotate {
  meta {
    description: "Adds pathogenicity scores for missense variants and in-frame indels to a VCF."
  }

  parameter_meta {
    vcf: "Variants on GRCh37 or GRCh38, sorted by position: VCF, gVCF or BCF."
    docker: "An image built from vcf-annotate's plugins/docker/Dockerfile."
    assembly: "GRCh37 or GRCh38. It is recognised when not given."
    cadd: "CADD's table, for GAE_CADD. It needs cadd_index."
    store_files: "The files of a score store to lay over the packaged one."
  }

  input {
    File vcf
    String docker
    String prefix = sub(basename(vcf), "\\.(vcf|vcf\\.gz|bcf)$", "") + ".scored"
    String? assembly
    File? cadd
    File? cadd_index
    Array[File] store_files = []
    Int cpu = 2
    Int memory_gb = 2
    Int disk_gb = ceil(3 * size(vcf, "GB") + size(cadd, "GB") + size(store_files, "GB")) + 10
  }

  command <<<
    set -euo pipefail

    # Read as data, so that the shell expands nothing in a name.
    { read -r vcf; read -r prefix; read -r assembly; read -r cadd; read -r cadd_index; } <<'NAMES'
    ~{vcf}
    ~{prefix}
    ~{assembly}
    ~{cadd}
    ~{cadd_index}
    NAMES
    options=(--threads ~{cpu})
    if [ -n "$assembly" ]; then options+=(--assembly "$assembly"); fi

    # An engine may put each input in a folder of its own, and these must lie together.
    if [ -n "$cadd" ]; then
      mkdir cadd
      ln -s "$cadd" "${cadd_index:?must be given with cadd}" cadd/
      options+=(--cadd "cadd/$(basename "$cadd")")
    fi
    if ~{length(store_files) > 0}; then
      mkdir store
      while IFS= read -r file; do ln -s "$file" store/; done < "~{write_lines(store_files)}"
      options+=(--store store)
    fi

    # Not `vcf-annotate`, which is also the name of a script of VCFtools.
    python3 -m annotator "$vcf" --output "$prefix.vcf.gz" --write-index \
      --stats "$prefix"_mqc.json --report "$prefix.html" "${options[@]}"
  >>>

  output {
    File scored_vcf = "~{prefix}.vcf.gz"
    File scored_vcf_index = "~{prefix}.vcf.gz.tbi"
    File stats = "~{prefix}_mqc.json"
    File report = "~{prefix}.html"
  }

  runtime {
    docker: docker
    cpu: cpu
    memory: "~{memory_gb} GB"
    disks: "local-disk ~{disk_gb} HDD"
  }
}
