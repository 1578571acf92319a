"""The alleles of a batch that lie near a gene, each with the record that it came from."""

import numpy as np

from annotator.genome.changes import Change
from annotator.genome.contigs import ALTERNATE, CONTIG_SHIFT, MITOCHONDRION
from annotator.genome.haplotypes import Carriers
from annotator.support.arrays import Array, Intervals
from annotator.vcf.allele_values import Site
from annotator.vcf.batch import Batch
from annotator.vcf.cadd_fields import CaddFields
from annotator.vcf.cadd_file import CaddFile
from annotator.vcf.genotypes import carriers_of
from annotator.vcf.header import Header


class Candidates:
    """Alleles are numbered through all the records, in order."""

    def __init__(
        self, batch: Batch, regions: Intervals, header: Header, assembly: str | None
    ) -> None:
        mitochondrial = np.flatnonzero(batch.contigs == MITOCHONDRION)
        if len(mitochondrial) and not header.locates(
            batch.names(int(mitochondrial[0]))[0], assembly
        ):
            batch.contigs[mitochondrial] = ALTERNATE  # where every allele gets `no_transcript`
            batch.loci[mitochondrial] += ALTERNATE - MITOCHONDRION << CONTIG_SHIFT
        self.batch, records = batch, batch.near(regions)
        self.alleles, counts = batch.alleles(records)
        self.record = np.repeat(records, counts)
        self.alt_count = np.repeat(counts, counts)  # of the allele's record
        first_of_record = np.repeat(np.cumsum(counts) - counts, counts)
        self.slot = np.arange(len(self.record)) - first_of_record  # its place among the ALTs

    def carriers(self, number: int) -> Carriers:
        return carriers_of(self.batch.calls(self.record[number]), int(self.slot[number]))

    def phred(self, cadd: CaddFile | CaddFields, numbers: Array) -> Array:
        """Gives CADD PHRED for some of the alleles, or NaN."""
        if isinstance(cadd, CaddFile):
            wanted = zip(self.alleles.loci[numbers].tolist(), numbers.tolist(), strict=True)
            return np.array(
                cadd.values([Change(at, *self.alleles.spelling(i)) for at, i in wanted])
            )
        if not self.batch.may_hold(self.record[numbers], cadd.keys):
            return np.full(len(numbers), np.nan)
        return np.array([*map(cadd.value, self.sites(numbers, cadd.keys))])

    def sites(self, numbers: Array, keys: list[str]) -> list[Site]:
        """Gives some alleles with their records' INFO, which has at least those keys."""
        records = self.record[numbers]
        infos, spelt = self.batch.infos(records, keys), self.batch.spellings(records)
        sites = zip(infos, spelt, self.slot[numbers].tolist(), strict=True)
        return [Site(info, ref, alts, slot) for info, (ref, alts), slot in sites]

    def variant(self, number: int) -> dict[str, str]:
        """Gives the VCF columns that name an allele."""
        chrom, name = self.batch.names(self.record[number])
        position = str(self.batch.position(self.record[number]))
        ref, alt = self.alleles.spelling(number)
        return {"CHROM": chrom, "POS": position, "ID": name, "REF": ref, "ALT": alt}
