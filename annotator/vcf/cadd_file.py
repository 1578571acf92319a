"""Looks up CADD PHRED in CADD's own tabix file."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from threading import local
from typing import Any

from annotator.errors import InputError
from annotator.genome.changes import Change
from annotator.genome.contigs import assembly_named_in, contig_code, place
from annotator.scoring.phred import read_phred
from annotator.vcf import bgzf

# A tabix query reads from the start of a 16 kb window, so this far, reading on is quicker.
_NEARBY = 1000


class CaddFile:
    cautions: Sequence[str] = ()

    def __init__(self, path: Path) -> None:
        self.path, self._threads = path, local()
        try:
            header = list(self._file.header)
        except (OSError, ValueError) as error:
            raise InputError(f"{path} must be bgzipped and indexed by tabix: {error}") from None
        if not bgzf.is_whole(path):  # htslib would just find no rows past the cut
            raise InputError(f"{path} ends without BGZF's end marker: it is cut short")
        names = header[-1].lstrip("#").upper().split("\t") if header else []
        if not {"POS", "REF", "ALT", "PHRED"} <= set(names):
            raise InputError(f"{path} has no header line with the columns Pos, Ref, Alt and PHRED")
        self._columns = [names.index(name) for name in ("POS", "REF", "ALT", "PHRED")]
        self._contigs = {contig_code(name): name for name in self._file.contigs}
        self.assembly = assembly_named_in(header[0]) or assembly_named_in(path.name)
        version = re.search(r"GRCh3\d-v[\d.]+", header[0])
        self.description = f"a file, {version[0]}" if version else "a file"

    @property
    def _file(self) -> Any:
        """Each thread reads through its own handle."""
        if not hasattr(self._threads, "file"):
            import pysam  # slow to load, and most runs have no use for it

            pysam.set_verbosity(0)
            # htslib would take a relative name that begins like a URL for one.
            path = self.path.absolute()
            index = f"{path}.csi" if Path(f"{path}.csi").exists() else None
            self._threads.file = pysam.TabixFile(str(path), index=index, encoding="latin-1")
        return self._threads.file

    def check(self, assembly: str | None) -> None:
        if assembly and self.assembly not in (None, assembly):
            raise InputError(f"it is on {assembly}, but {self.path} is CADD for {self.assembly}")

    def values(self, alleles: Sequence[Change]) -> list[float]:
        """Gives PHRED or NaN for each allele, which is a change that starts at a locus."""
        wanted = [allele.trimmed() for allele in alleles]
        refs = {allele.start: allele.ref for allele in wanted}
        spans: list[list[int]] = []
        for locus in sorted(refs):
            if spans and locus - spans[-1][-1] <= _NEARBY:
                spans[-1].append(locus)
            else:
                spans.append([locus])
        found = {}
        for locus, ref, alt, phred in (row for loci in spans for row in self._rows(loci)):
            found[locus, ref, alt] = phred
            if not self.assembly and ref[:1] != refs[locus][:1]:
                raise InputError(
                    f"{self.path} has REF {ref} where the transcript has {refs[locus]}, at "
                    f"{place(locus)[0]}:{place(locus)[1] + 1}: it is CADD for another assembly"
                )
        return [read_phred(found.get((a.start, a.ref, a.alt), ""), "PHRED") for a in wanted]

    def _rows(self, loci: list[int]) -> Iterator[tuple[int, str, str, str]]:
        """Gives the locus, REF, ALT and PHRED of the rows at these loci of one contig."""
        chromosome, start = place(loci[0])
        if (name := self._contigs.get(contig_code(chromosome))) is None:
            return
        positions = {str(locus - loci[0] + start + 1): locus for locus in loci}
        position, ref, alt, phred = self._columns
        try:
            for line in self._file.fetch(name, start, start + loci[-1] - loci[0] + 1):
                if locus := positions.get(line.split("\t", position + 1)[position]):
                    row = line.split("\t")
                    yield locus, row[ref], row[alt], row[phred]
        except (OSError, ValueError, IndexError) as error:
            raise InputError(f"{self.path} is damaged near {name}:{start + 1}: {error}") from None
