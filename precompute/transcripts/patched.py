"""Where GRCh38's chromosomes have the genes that MANE places on a patch or an alternate locus.

Reads are aligned to the chromosomes, so that is where these genes' variants are called. The spans
are those of UCSC's RefSeq alignments (August 2022), and of GENCODE 44 for GSTT2. A gene that aligns
only to a paralogue, as several KIR genes do, is left out.
"""

from annotator.genome.contigs import locus
from precompute.transcripts.annotation import Span, Transcript

SIMILAR_LENGTH = 200  # bases
PRIMARY_SPANS = {
    "ABO": ("9", 133250400, 133275201),
    "ASPN": ("9", 92456206, 92482506),
    "CASP12": ("11", 104885717, 104898670),
    "CASP8AP2": ("6", 89829879, 89874436),
    "CD300H": ("17", 74560700, 74567343),
    "FCGBP": ("19", 39863322, 39934626),
    "FOXO6": ("1", 41361433, 41383590),
    "FUT3": ("19", 5842887, 5857122),
    "GBA3": ("4", 22692913, 22819572),
    "GPATCH4": ("1", 156594300, 156601487),
    "GSTT2": ("22", 23980057, 23983915),
    "IFNL4": ("19", 39246313, 39248856),
    "MROH5": ("8", 141433825, 141507230),
    "MROH8": ("20", 37101168, 37179548),
    "MUC16": ("19", 8848843, 8981342),
    "MUC2": ("11", 1074874, 1110508),
    "NBPF1": ("1", 16562322, 16613564),
    "NKRF": ("X", 119588336, 119606424),
    "OR10J4": ("1", 159432191, 159433314),
    "OR11H7": ("14", 20228980, 20230749),
    "OR12D1": ("6", 29417064, 29418396),
    "OR4C45": ("11", 50032873, 50033794),
    "OR4Q2": ("14", 20002061, 20003192),
    "OR52E1": ("11", 5069371, 5070696),
    "OR5AL1": ("11", 56412596, 56413781),
    "ORAI1": ("12", 121626549, 121642040),
    "PNLIPRP2": ("10", 116620952, 116645143),
    "POLR2A": ("17", 7484365, 7514614),
    "PRAMEF22": ("1", 13223331, 13226112),
    "RFLNB": ("17", 439979, 445940),
    "RYBP": ("3", 72374592, 72446623),
    "SAMD1": ("19", 14087853, 14090751),
    "SERPINA2": ("14", 94363637, 94366702),
    "SHANK3": ("22", 50672822, 50733212),
    "SLC37A4": ("11", 119024111, 119030906),
    "TCEAL6": ("X", 102138501, 102142481),
    "UBE2NL": ("X", 143884070, 143885250),
    "VN1R5": ("1", 247256071, 247257145),
    "ZNF598": ("16", 1997653, 2009821),
}


def possible_places(model: Transcript) -> list[Span]:
    """Gives the loci on its chromosome at which a transcript on a patch may be coding.

    If the gene is about as long in both places, its exons lie about as far from one end or the
    other, since a patch may be inverted. Otherwise they may lie anywhere in it.
    """
    if model.gene not in PRIMARY_SPANS:
        return []
    contig, start, stop = PRIMARY_SPANS[model.gene]
    start, stop = locus(contig, start), locus(contig, stop)
    exons = model.exons or model.coding
    first, last = min(exons)[0], max(exons)[1]
    if (difference := abs(stop - start - (last - first))) > SIMILAR_LENGTH:
        return [(start, stop)]
    margin = difference + 10
    depths = [(a - first - margin, b - first + margin) for a, b in model.coding]
    return [span for a, b in depths for span in ((start + a, start + b), (stop - b, stop - a))]
