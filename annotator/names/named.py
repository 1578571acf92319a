"""What a variant's name has been read as."""

from typing import NamedTuple

from annotator.genome.alleles import Allele
from annotator.genome.changes import ProteinChange
from annotator.genome.contigs import CONTIG_SHIFT, MITOCHONDRION, place
from annotator.genome.transcripts import NO_TRANSCRIPT


class Named(NamedTuple):
    """A change to DNA has one allele. A change to a protein has all those that may cause it."""

    assembly: str
    alleles: tuple[Allele, ...] = ()
    whole: bool = True  # whether all the alleles' bases are known
    transcript: int = NO_TRANSCRIPT  # the one that was named
    change: ProteinChange | None = None
    near_splice: bool | None = None  # of `change`; None if its place is not known
    messages: tuple[str, ...] = ()

    def saying(self, *messages: str) -> Named:
        return self._replace(messages=(*self.messages, *messages))

    @property
    def allele(self) -> str | None:
        """The one allele that the name stands for, written as `17-7675088-C-T`."""
        if len(self.alleles) != 1 or not self.whole:
            return None
        locus, ref, alt = self.alleles[0]
        if not 0 <= locus >> CONTIG_SHIFT <= MITOCHONDRION:
            return None
        chromosome, position = place(locus)
        return f"{chromosome}-{position + 1}-{ref.decode().upper()}-{alt.decode().upper()}"
