// A file of the task as one word of the shell. Nextflow escapes paths only, and not their `$`.
def shellPath(name) {
    return "'./" + name.toString().replace("'", "'\\''") + "'"
}

process VCFANNOTATE {
    tag "${meta.id}"
    label 'process_low'

    // Both are built from vcf-annotate's sources: see its docs/pipelines.md.
    conda "${moduleDir}/environment.yml"
    container "vcf-annotate:0.2.0"

    input:
    tuple val(meta), path(vcf), path(tbi)
    tuple val(meta2), path(cadd), path(cadd_tbi)
    tuple val(meta3), path(store)

    output:
    tuple val(meta), path("${prefix}.vcf.gz", glob: false), emit: vcf
    tuple val(meta), path("${prefix}.vcf.gz.tbi", glob: false), emit: tbi
    tuple val(meta), path("${prefix}_mqc.json", glob: false), emit: stats
    tuple val(meta), path("${prefix}.html", glob: false), emit: report
    tuple val("${task.process}"), val('vcfannotate'), eval("python3 -m annotator --version"), topic: versions, emit: versions_vcfannotate

    when:
    task.ext.when == null || task.ext.when

    script:
    def args = task.ext.args ?: ''
    prefix = task.ext.prefix ?: "${meta.id}.scored"
    def cadd_arg = cadd ? "--cadd ${shellPath(cadd)}" : ''
    def store_arg = store ? "--store ${shellPath(store)}" : ''
    if (vcf.toString() == "${prefix}.vcf.gz") {
        error("The input and the output have one name: set another with task.ext.prefix")
    }
    // Not `vcf-annotate`, which is also the name of a script of VCFtools.
    """
    python3 -m annotator \\
        ${shellPath(vcf)} \\
        --output ${shellPath(prefix)}.vcf.gz \\
        --write-index \\
        --stats ${shellPath(prefix)}_mqc.json \\
        --report ${shellPath(prefix)}.html \\
        --threads ${task.cpus} \\
        ${cadd_arg} \\
        ${store_arg} \\
        ${args}
    """

    stub:
    prefix = task.ext.prefix ?: "${meta.id}.scored"
    """
    echo "" | gzip > ${shellPath(prefix)}.vcf.gz
    touch ${shellPath(prefix)}.vcf.gz.tbi ${shellPath(prefix)}_mqc.json ${shellPath(prefix)}.html
    """
}
