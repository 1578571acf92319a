"""Made-up files in the habits of several callers, for checks that need no public data."""

from tests.builders.structures import write
from tests.builders.vcfs import F508DEL, R175H, info_line, vcf

_FORMATS = {"GT": "1,Type=String", "AD": "R,Type=Integer", "DP": "1,Type=Integer"}
_FORMATS |= {"PGT": "1,Type=String", "PID": "1,Type=String", "AF": "A,Type=Float"}
_META = [
    *(f'##FORMAT=<ID={key},Number={kind},Description="A value">' for key, kind in _FORMATS.items()),
    '##FILTER=<ID=LowQual,Description="Low quality, or \\"odd\\"">',
    '##ALT=<ID=NON_REF,Description="Any other allele">',
    '##ALT=<ID=DEL,Description="A deletion">',
    info_line("END", 1, "Integer"),
    info_line("SOMATIC", 0, "Flag"),
    info_line("TYPE", "A", "String"),
    info_line("CSQ", ".", "String", "From VEP. Format: Allele|Consequence|CADD_PHRED"),
]
# Each file's samples, and its records with spaces for tabs. Every one changes TP53 or CFTR.
_FILES = {
    "gvcf": [
        "child",
        "chr17 7675000 . A <NON_REF> . . END=7675087 GT:DP 0/0:31",
        "chr17 7675088 . C T,<NON_REF> 412.6 . . GT:AD:PGT:PID 0|1:14,15,0:0|1:7675088_C_T",
    ],
    "trio": [
        "child mother father",
        "chr7 117559590 rs113993960 ATCT A,* 9155793.73 PASS . GT:AD 1/1:0,30,0 0/1:9,8,0 ./.",
        "chr17 7673802 . C T,A 1e+03 LowQual . GT 1/2 0|1 2|0",
    ],
    "haplotypes": [
        "child",
        "chr17 7675087 . GCG GTG,GAG 50 . TYPE=snp,snp;CSQ=GTG|missense_variant|29.1 GT:DP 1/2:.",
    ],
    "somatic": [
        "normal tumour",
        "chr17 7674220 . C T . PASS SOMATIC DP:AF 40:0 52:0.31",
        "chr17 7675088 sv1 C <DEL> . PASS END=7676000 DP 3 9",
        "chr17 7675088 bnd1 C C[chr7:117559590[ . PASS . DP 3 9",
    ],
}


def write_caller_files(folder):
    """Writes them into a folder named after their assembly, and gives their paths."""
    files = {}
    for name, (samples, *records) in _FILES.items():
        header = vcf(F508DEL, R175H, meta=_META).decode().rpartition("INFO\n")[0]
        rows = (row.replace(" ", "\t") + "\n" for row in [f"INFO FORMAT {samples}", *records])
        files[f"{name}.vcf"] = header + "".join(rows)
    return sorted(write(folder / "GRCh38", files).iterdir())
