"""CADD PHRED for missense alleles: from a tabix file, an INFO field, or VEP's CSQ."""

import re
from collections.abc import Iterator, Sequence
from math import isnan, nan
from pathlib import Path
from threading import local
from typing import Any, NamedTuple

from annotator.contigs import contig_code, place
from annotator.errors import InputError
from annotator.protein import Change
from annotator.vcf import bgzf
from annotator.vcf.assembly import named_in
from annotator.vcf.header import Header
from annotator.vcf.info import key_finder

DEFAULT_NAMES = ("CADD_PHRED", "CADD_SNV")
# A tabix query reads from the start of a 16 kb window, so this far, reading on is quicker.
_NEARBY = 1000


class Site(NamedTuple):
    """One allele of a record."""

    info: bytes
    ref: bytes
    alts: list[bytes]
    slot: int


def _phred(text: str | bytes, name: str) -> float:
    """NaN for anything but a number that PHRED can be."""
    try:
        value = float(text)
    except ValueError:
        return nan
    if value < 0 and "PHRED" not in name:
        raise InputError(f"{name} holds {value}, so it is a raw CADD score; GAE_CADD needs PHRED")
    return value if 0 <= value < 1000 else nan


class CaddFile:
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
        self.assembly = named_in(header[0]) or named_in(path.name)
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
        """Of alleles that start at a locus."""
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
        return [_phred(found.get((a.start, a.ref, a.alt), ""), "PHRED") for a in wanted]

    def _rows(self, loci: list[int]) -> Iterator[tuple[int, str, str, str]]:
        """The locus, REF, ALT and PHRED of the rows at these loci of one contig."""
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


def _vep_names(site: Site) -> set[bytes]:
    """What CSQ may call the allele. VEP drops a first base that an indel's alleles all share."""
    written = spelt = [alt.upper() for alt in site.alts]
    alleles = [site.ref.upper(), *(alt for alt in written if alt != b"*")]
    if len(set(map(len, alleles))) > 1 and len({allele[:1] for allele in alleles}) == 1:
        spelt = [alt[1:] or b"-" for alt in written]
    return {spelt[site.slot], written[site.slot]} - (set(spelt) - {spelt[site.slot]})


def _is_raw(name: str, description: str) -> bool:
    says_raw = re.search(r"(?i)\braw", description) and "phred" not in description.lower()
    return "RAW" in name or bool(says_raw)


class CaddFields:
    """An INFO field is found whether or not the header declares it."""

    def __init__(self, header: Header, name: str | None) -> None:
        infos = {key.upper(): info for key, info in header.infos.items()}
        names = [
            key
            for key in ([name.upper()] if name else DEFAULT_NAMES)
            if not _is_raw(key, infos[key].description if key in infos else "")
        ]
        if name and not names:
            raise InputError(f"{name} holds raw CADD scores, and GAE_CADD needs PHRED")
        self._patterns = {n: re.compile(rb"(?i);%b=([^;]*)" % re.escape(n.encode())) for n in names}
        self._with_ref = {key for key in names if key in infos and infos[key].number == "R"}
        csq = infos["CSQ"].description.partition("Format:")[2] if "CSQ" in infos else ""
        self._csq = [column.strip().upper() for column in csq.split("|")]
        self._csq_columns = {key: self._csq.index(key) for key in names if key in self._csq}
        self.keys = [*names, "CSQ"] if self._csq_columns else names
        self.may_be_in = key_finder(self.keys).search
        sources = [f"INFO/{key}" for key in header.infos if key.upper() in names]
        self.description = ", ".join([*sources, *(f"CSQ/{key}" for key in self._csq_columns)])
        if name and not self.description:
            raise InputError(f"its header has no INFO or CSQ field named {name}")

    def value(self, site: Site) -> float:
        info = b";" + site.info
        for key, pattern in self._patterns.items():
            if match := pattern.search(info):
                values = match[1].split(b",")[key in self._with_ref :]
                if not isnan(value := _phred(_own(values, site), key)):
                    return value
        if not self._csq_columns:
            return nan
        for row in self._csq_rows(info.partition(b";CSQ=")[2].partition(b";")[0], site):
            for key, column in self._csq_columns.items():
                if not isnan(value := _phred(row[column], key)):
                    return value
        return nan

    def _csq_rows(self, csq: bytes, site: Site) -> list[list[bytes]]:
        """Those of this allele."""
        rows = [row for entry in csq.split(b",") if len(row := entry.split(b"|")) == len(self._csq)]
        if "ALLELE_NUM" in self._csq:
            column = self._csq.index("ALLELE_NUM")
            numbers = [b"%d" % (slot + 1) for slot in range(len(site.alts))]
            # Splitting a record after VEP leaves the numbers of the record that it came from.
            if all(row[column] in numbers for row in rows):
                return [row for row in rows if row[column] == numbers[site.slot]]
        column, names = self._csq.index("ALLELE") if "ALLELE" in self._csq else 0, _vep_names(site)
        return [row for row in rows if row[column].upper() in names]


def _own(values: list[bytes], site: Site) -> bytes:
    """This allele's item of an INFO list."""
    if len(values) == len(site.alts):
        return values[site.slot]
    # One value for several real alleles could be that of any of them.
    return values[0] if len(values) == sum(alt.isalpha() for alt in site.alts) == 1 else b""
