"""Looks up CADD PHRED in CADD's own tabix file."""

import gzip
import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from itertools import takewhile
from pathlib import Path

from annotator.errors import InputError
from annotator.genome.changes import Change
from annotator.genome.contigs import assembly_named_in, contig_code, place
from annotator.scoring.phred import read_phred
from annotator.vcf import bgzf
from annotator.vcf.tabix_index import TabixIndex
from annotator.vcf.tabix_rows import TabixRows

_DAMAGE: tuple[type[Exception], ...] = (
    *bgzf.DAMAGE,
    ValueError,
    IndexError,
    struct.error,
    zlib.error,
)


class CaddFile:
    cautions: Sequence[str] = ()

    def __init__(self, path: Path) -> None:
        self.path, csi = path, Path(f"{path}.csi")
        try:
            self._index = TabixIndex(csi if csi.exists() else Path(f"{path}.tbi"))
            with gzip.open(path, "rt", encoding="latin-1") as lines:
                header = [x.rstrip() for x in takewhile(lambda line: line[0] == "#", lines)]
        except _DAMAGE as error:
            raise InputError(f"{path} must be bgzipped and indexed by tabix: {error}") from None
        if not bgzf.is_whole(path):
            raise InputError(f"{path} ends without BGZF's end marker: it is cut short")
        names = header[-1].lstrip("#").upper().split("\t") if header else []
        if not {"POS", "REF", "ALT", "PHRED"} <= set(names):
            raise InputError(f"{path} has no header line with the columns Pos, Ref, Alt and PHRED")
        if self._index.columns != [1, 2]:
            raise InputError(
                f"{path} must be indexed by its first two columns, as CADD's files are"
            )
        self._columns = [names.index(name) for name in ("REF", "ALT", "PHRED")]
        self._contigs = {contig_code(name): name for name in self._index.contigs}
        self.assembly = assembly_named_in(header[0]) or assembly_named_in(path.name)
        version = re.search(r"GRCh3\d-v[\d.]+", header[0])
        self.description = f"a file, {version[0]}" if version else "a file"

    def check(self, assembly: str | None) -> None:
        if assembly and self.assembly not in (None, assembly):
            raise InputError(f"it is on {assembly}, but {self.path} is CADD for {self.assembly}")

    def values(self, alleles: Sequence[Change]) -> list[float]:
        """Gives PHRED or NaN for each allele, which is a change that starts at a locus."""
        wanted = [allele.trimmed() for allele in alleles]
        refs = {allele.start: allele.ref for allele in wanted}
        found = {}
        for locus, ref, alt, phred in self._rows(sorted(refs)):
            found[locus, ref, alt] = phred
            if not self.assembly and ref[:1] != refs[locus][:1]:
                raise InputError(
                    f"{self.path} has REF {ref} where the transcript has {refs[locus]}, at "
                    f"{place(locus)[0]}:{place(locus)[1] + 1}: it is CADD for another assembly"
                )
        return [read_phred(found.get((a.start, a.ref, a.alt), ""), "PHRED") for a in wanted]

    def _rows(self, loci: list[int]) -> Iterator[tuple[int, str, str, str]]:
        """Gives the locus, REF, ALT and PHRED of the rows at these loci."""
        ref, alt, phred = self._columns
        with self.path.open("rb") as file:
            table = TabixRows(file, self._index)
            for locus in loci:
                chromosome, start = place(locus)
                if (name := self._contigs.get(contig_code(chromosome))) is None:
                    continue
                try:
                    for line in table.at(name, start + 1):
                        row = line.decode("latin-1").rstrip("\r").split("\t")
                        yield locus, row[ref], row[alt], row[phred]
                except _DAMAGE as error:
                    near = f"{name}:{start + 1}"
                    raise InputError(f"{self.path} is damaged near {near}: {error}") from None
