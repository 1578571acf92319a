process VCFANNOTATE {
    tag "${meta.id}"
    label 'process_low'

    // Both are built from vcf-annotate's sources: see its docs/pipelines.md.
    conda "${moduleDir}/environment.yml"
    container "vcf-annotate:0.1.0"

    input:
    tuple val(meta), path(vcf), path(tbi)
    tuple val(meta2), path(cadd), path(cadd_tbi)
    tuple val(meta3), path(store)

    output:
    tuple val(meta), path("${prefix}.vcf.gz"), emit: vcf
    tuple val(meta), path("${prefix}.vcf.gz.tbi"), emit: tbi
    tuple val(meta), path("${prefix}_mqc.json"), emit: stats
    tuple val(meta), path("${prefix}.html"), emit: report
    tuple val("${task.process}"), val('vcfannotate'), eval("python3 -m annotator --version"), topic: versions, emit: versions_vcfannotate

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: "${meta.id}.scored"
    def cadd_arg = cadd ? "--cadd ${cadd}" : ''
    def store_arg = store ? "--store ${store}" : ''
    if ("${vcf}" == "${prefix}.vcf.gz") {
        error("The input and the output have one name: set another with task.ext.prefix")
    }
    // Not `vcf-annotate`, which is also the name of a script of VCFtools.
    """
    python3 -m annotator \\
        ${vcf} \\
        --output '${prefix}.vcf.gz' \\
        --write-index \\
        --stats '${prefix}_mqc.json' \\
        --report '${prefix}.html' \\
        --threads ${task.cpus} \\
        ${cadd_arg} \\
        ${store_arg} \\
        ${args}
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}.scored"
    """
    echo '' | gzip > '${prefix}.vcf.gz'
    touch '${prefix}.vcf.gz.tbi' '${prefix}_mqc.json' '${prefix}.html'
    """
}
