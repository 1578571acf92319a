"""Made-up genes on the first bases of chr1, and their transcript index."""

import random
from dataclasses import dataclass
from itertools import accumulate

from annotator.genome.sequences import CODONS, GENETIC_CODE, reverse_complement, translate
from precompute.transcripts.index import Annotations, write_index


@dataclass
class Gene:
    name: str
    exons: list  # of the CDS, in the genome's order
    reverse: bool = False
    transcript: str = ""
    tag: str = "MANE Select"

    def cds(self, genome):
        bases = "".join(genome[start:stop] for start, stop in self.exons)
        return reverse_complement(bases) if self.reverse else bases

    def protein(self, genome):
        return translate(self.cds(genome))[:-1]

    def gff(self):
        """In Ensembl's layout, which `bcftools csq` reads too."""
        name, strand = self.transcript or f"{self.name}.1", "+-"[self.reverse]
        whole, coding = (self.exons[0][0], self.exons[-1][1]), "biotype=protein_coding"
        gene, transcript = f"gene:{self.name}", f"transcript:{name}"
        rows = [("gene", whole, ".", f"ID={gene};Name={self.name};{coding}")]
        rows += [("mRNA", whole, ".", f"ID={transcript};Parent={gene};{coding};tag={self.tag}")]
        done = 0
        for start, stop in sorted(self.exons, reverse=self.reverse):
            rows += [("exon", (start, stop), ".", f"Parent={transcript}")]
            rows += [("CDS", (start, stop), -done % 3, f"Parent={transcript}")]
            done += stop - start
        return "".join(
            f"chr1\t.\t{kind}\t{a + 1}\t{b}\t.\t{strand}\t{phase}\t{text}\n"
            for kind, (a, b), phase, text in rows
        )


def write_genes(folder, genome, genes, **more):
    """An index on the first bases of chr1, where no real gene lies. Gives what was set aside."""
    gff, fasta = folder / "genes.gff3", folder / "genome.fa"
    gff.write_text("".join(gene.gff() for gene in genes))
    fasta.write_text(f">chr1\n{genome}\n")
    return write_index(folder / "transcripts.h5", Annotations([gff], [fasta], **more))[1]


def repetitive_genes():
    """A genome with a gene on each strand. Repeats and split codons lie at their exons' edges."""
    rng = random.Random(3)

    def bases(count):
        return "".join(rng.choices("ACGT", k=count))

    def codons(count):
        sense = [codon for codon, aa in zip(CODONS, GENETIC_CODE, strict=True) if aa != "*"]
        return "".join(rng.choices(sense, k=count))

    parts = [
        bases(40),
        "ATGATGGCC" + codons(4) + "CAG" * 4 + "AAAAAAA",
        "GTAAGT" + bases(30) + "TTTCAG",
        "AG" + codons(3) + "GCGGCTGCAGCG" + codons(2) + "GGTGGT",
        "GTGGTA" + bases(30) + "TTTCAG",
        "CAGCAG" + codons(5) + "TATTATTAA",
        bases(40),
    ]
    forward, edges = "".join(parts), list(accumulate(map(len, parts)))
    exons = list(zip(edges[:-1:2], edges[1::2], strict=True))
    size = 2 * len(forward)
    mirrored = [(size - stop, size - start) for start, stop in reversed(exons)]
    genes = [Gene("PLUS", exons), Gene("MINUS", mirrored, reverse=True)]
    return forward + reverse_complement(forward), genes


def random_genes(count):
    """A genome with genes of three exons on alternating strands, whose introns may split codons."""
    rng, genome, genes = random.Random(4), "", []
    sense = [codon for codon, aa in zip(CODONS, GENETIC_CODE, strict=True) if aa != "*"]

    def bases(count):
        return "".join(rng.choices("ACGT", k=count))

    for number in range(count):
        cds = "ATG" + "".join(rng.choices(sense, k=88)) + "TAA"
        first, second = 90 + number % 3, 180 + number // 2 % 3
        introns = [f"GTAAGT{bases(40)}TTTCAG" for _ in range(2)]
        parts = [bases(60), cds[:first], introns[0], cds[first:second], introns[1], cds[second:]]
        parts.append(bases(60))
        if reverse := bool(number % 2):
            parts = [*map(reverse_complement, reversed(parts))]
        edges = list(accumulate(map(len, parts), initial=len(genome)))[1:-1]
        genes.append(Gene(f"G{number}", list(zip(edges[::2], edges[1::2], strict=True)), reverse))
        genome += "".join(parts)
    return genome, genes
