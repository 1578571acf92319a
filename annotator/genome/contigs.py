"""Human contigs under their several names, and loci: one number for a contig and a position."""

import re
from functools import lru_cache

from annotator.errors import InputError

CHROMOSOMES = [*map(str, range(1, 23)), "X", "Y"]
MITOCHONDRION, ALTERNATE, UNPLACED, FOREIGN = range(len(CHROMOSOMES), len(CHROMOSOMES) + 4)
CONTIG_SHIFT = 32
LAST_POSITION = 2**31  # later ones are moved here: past every gene, and short of the next contig

LENGTHS = {
    "GRCh37": (
        249250621, 243199373, 198022430, 191154276, 180915260, 171115067, 159138663, 146364022,
        141213431, 135534747, 135006516, 133851895, 115169878, 107349540, 102531392, 90354753,
        81195210, 78077248, 59128983, 63025520, 48129895, 51304566, 155270560, 59373566,
    ),
    "GRCh38": (
        248956422, 242193529, 198295559, 190214555, 181538259, 170805979, 159345973, 145138636,
        138394717, 133797422, 135086622, 133275309, 114364328, 107043718, 101991189, 90338345,
        83257441, 80373285, 58617616, 64444167, 46709983, 50818468, 156040895, 57227415,
    ),
}  # fmt: skip
ASSEMBLIES = tuple(LENGTHS)

# The version of each chromosome's RefSeq accession on GRCh38. On GRCh37 it is one less.
_VERSIONS = (
    11, 12, 12, 12, 10, 12, 14, 11, 12, 11, 10, 12, 11, 9, 10, 10, 11, 10, 10, 11, 9, 11, 11, 10,
)  # fmt: skip

RCRS_LENGTH = 16569  # of the mitochondrial sequence that both assemblies have

# The stretches that X and Y share: each one's start on X, its start on Y, and its length.
PSEUDOAUTOSOMAL = {
    "GRCh37": ((60000, 10000, 2639520), (154931043, 59034049, 329517)),
    "GRCh38": ((10000, 10000, 2771479), (155701382, 56887902, 329513)),
}

_NAMES = {name: code for code, name in enumerate(CHROMOSOMES)}
_NAMES |= {"M": MITOCHONDRION, "MT": MITOCHONDRION}
_NAMES |= {f"CM000{663 + code}": code for code in range(len(CHROMOSOMES))}  # GenBank's
# As PLINK writes them. Its pseudoautosomal contigs have X's coordinates.
_NAMES |= {"24": 23, "26": MITOCHONDRION} | dict.fromkeys(["23", "25", "XY", "PAR1", "PAR2"], 22)
_ALTERNATE = re.compile(r".*_(ALT|FIX|HAP\d+|PATCH)$|HSCHR|N[TW]_\d|HLA-")
_UNPLACED = re.compile(r"UN_|(\d+|X|Y)_.*RANDOM$|(GL|KI|KN|JH|JTFH)\d|HS3[78]D|EBV$|NC_007605")


@lru_cache(maxsize=65536)
def contig_code(name: str) -> int:
    """Gives a chromosome's number from 0, or the code of another kind of contig.

    >>> {contig_code(name) for name in ("chr1", "1", "Chr01", "NC_000001.11")}
    {0}
    """
    name = name.upper().removeprefix("CHR")
    if accession := re.fullmatch(r"NC_0(000\d\d|12920)(\.\d+)?", name):
        name = accession[1].replace("12920", "MT")
    if (code := _NAMES.get(re.sub(r"^0+|(?<=^CM\d{6})\.\d+$", "", name))) is not None:
        return code
    return ALTERNATE if _ALTERNATE.match(name) else UNPLACED if _UNPLACED.match(name) else FOREIGN


def locus(contig: str, position: int) -> int:
    return (contig_code(contig) << CONTIG_SHIFT) + min(position, LAST_POSITION)


def place(locus: int) -> tuple[str, int]:
    """Gives a locus's chromosome, without `chr`, and its position."""
    code, position = divmod(locus, 1 << CONTIG_SHIFT)
    return "MT" if code == MITOCHONDRION else CHROMOSOMES[code], position


def accession(contig: str, assembly: str) -> str:
    """Gives the name of a chromosome that also tells its assembly. Other contigs keep theirs.

    >>> accession("chr17", "GRCh37")
    'NC_000017.10'
    """
    code = contig_code(contig)
    if code >= len(CHROMOSOMES):
        return contig
    return f"NC_{code + 1:06}.{_VERSIONS[code] - (assembly == 'GRCh37')}"


@lru_cache(maxsize=1024)
def assembly_of_accession(contig: str) -> str | None:
    """Gives the assembly that a chromosome's versioned accession names, if it is one."""
    match = re.fullmatch(r"(NC_0000|CM000)\d+\.(\d+)", contig.upper())
    if not match or contig_code(contig) >= len(CHROMOSOMES):
        return None
    for genbank_version, assembly in enumerate(ASSEMBLIES, 1):
        is_genbanks = (match[1], match[2]) == ("CM000", str(genbank_version))
        if is_genbanks or match[0] == accession(contig, assembly):
            return assembly
    raise InputError(f"{contig} is a chromosome of neither GRCh37 nor GRCh38")


def is_rcrs(name: str, length: str, assembly: str | None) -> bool:
    """Says whether a mitochondrial contig surely is the rCRS, given its length if a header has it.

    UCSC's hg19 has another sequence, of 16,571 bases, under the name chrM.
    """
    if length.isdecimal():
        return int(length) == RCRS_LENGTH
    return assembly == "GRCh38" or name.upper().removeprefix("CHR") != "M"


_ASSEMBLY_NAMES = {
    "GRCh37": r"grch37|hg19|hs37|(?<![a-z0-9])b37|g1k_v37|assembly19",
    "GRCh38": r"grch38|hg38|hs38|(?<![a-z0-9])b38|assembly38",
}


def assembly_named_in(text: str) -> str | None:
    """Gives the assembly that a text, such as a file's name, mentions, if it mentions just one."""
    found = [name for name, pattern in _ASSEMBLY_NAMES.items() if re.search(pattern, text, re.I)]
    return found[0] if len(found) == 1 else None
