"""CADD PHRED for missense alleles: from a tabix file, an INFO field, or VEP's CSQ."""

import re
from collections.abc import Sequence
from math import isnan, nan
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from annotator.contigs import contig_code, place
from annotator.errors import InputError
from annotator.protein import Change
from annotator.vcf.assembly import named_in
from annotator.vcf.header import Header

DEFAULT_NAMES = ("CADD_PHRED", "CADD_SNV")
_NEARBY = 200  # bases: reading on is quicker than a new query


class Site(NamedTuple):
    """One allele of a record."""

    info: bytes
    ref: bytes
    alts: list[bytes]
    slot: int


def _phred(text: str | bytes) -> float:
    """NaN for anything but a number that PHRED can be."""
    try:
        value = float(text)
    except ValueError:
        return nan
    return value if 0 <= value < 1000 else nan


class CaddFile:
    def __init__(self, path: Path) -> None:
        import pysam  # slow to load, and most runs have no use for it

        pysam.set_verbosity(0)
        csi = Path(f"{path}.csi")
        try:
            self._file = pysam.TabixFile(str(path), index=str(csi) if csi.exists() else None)
            header = list(self._file.header)
        except (OSError, ValueError) as error:
            raise InputError(f"{path} must be bgzipped and indexed by tabix: {error}") from None
        names = header[-1].lstrip("#").upper().split("\t") if header else []
        if not {"POS", "REF", "ALT", "PHRED"} <= set(names):
            raise InputError(f"{path} has no header line with the columns Pos, Ref, Alt and PHRED")
        self._columns = [names.index(name) for name in ("POS", "REF", "ALT", "PHRED")]
        self._contigs = {contig_code(name): name for name in self._file.contigs}
        self._lock = Lock()
        self.path, self.assembly = path, named_in(header[0]) or named_in(path.name)
        version = re.search(r"GRCh3\d-v[\d.]+", header[0])
        self.description = f"a file, {version[0]}" if version else "a file"

    def check(self, assembly: str | None) -> None:
        if assembly and self.assembly not in (None, assembly):
            raise InputError(f"it is on {assembly}, but {self.path} is CADD for {self.assembly}")

    def values(self, alleles: Sequence[Change]) -> list[float]:
        """Of alleles that start at a locus."""
        wanted = [allele.trimmed() for allele in alleles]
        found = dict.fromkeys(((a.start, a.ref, a.alt) for a in wanted), nan)
        spans: list[list[int]] = []
        for locus in sorted({allele.start for allele in wanted}):
            if spans and locus - spans[-1][-1] <= _NEARBY:
                spans[-1].append(locus)
            else:
                spans.append([locus])
        position, ref, alt, phred = self._columns
        with self._lock:
            for loci in spans:
                chromosome, start = place(loci[0])
                origin = loci[0] - start - 1
                for row in self._fetch(chromosome, start, start + loci[-1] - loci[0] + 1):
                    key = origin + int(row[position]), row[ref], row[alt]
                    if key in found:
                        found[key] = _phred(row[phred])
        return [found[allele.start, allele.ref, allele.alt] for allele in wanted]

    def _fetch(self, chromosome: str, start: int, stop: int) -> list[list[str]]:
        if (name := self._contigs.get(contig_code(chromosome))) is None:
            return []
        try:
            return [line.split("\t") for line in self._file.fetch(name, start, stop)]
        except (OSError, ValueError) as error:
            raise InputError(f"{self.path} is damaged near {name}:{start + 1}: {error}") from None


def _vep_alleles(site: Site) -> list[bytes]:
    """As CSQ names them: without a first base that an indel's alleles all share."""
    alleles = [site.ref, *(alt for alt in site.alts if alt != b"*")]
    if len(set(map(len, alleles))) > 1 and len({allele[:1] for allele in alleles}) == 1:
        return [alt[1:] or b"-" for alt in site.alts]
    return site.alts


class CaddFields:
    """An INFO field is found whether or not the header declares it."""

    def __init__(self, header: Header, name: str | None) -> None:
        names = [name.upper()] if name else list(DEFAULT_NAMES)
        self._names = [name.encode() for name in names]
        self._patterns = [re.compile(rb"(?i);%b=([^;]*)" % re.escape(n)) for n in self._names]
        declared = {key: info for key, info in header.infos.items() if key.upper() in names}
        csq = header.infos["CSQ"].description if "CSQ" in header.infos else ""
        self._csq = [column.strip().upper() for column in csq.partition("Format:")[2].split("|")]
        self._csq_columns = [self._csq.index(name) for name in names if name in self._csq]
        self._per_allele_with_ref = any(info.number == "R" for info in declared.values())
        for key, info in declared.items():
            if (
                re.search(r"(?i)\braw", info.description)
                and "phred" not in info.description.lower()
            ):
                self._patterns[names.index(key.upper())] = re.compile(b"(?!)")
                names[names.index(key.upper())] = "RAW"
        if name and "RAW" in names[0]:
            raise InputError(f"{name} holds raw CADD scores, and GAE_CADD needs PHRED")
        if name and not declared and not self._csq_columns:
            raise InputError(f"its header has no INFO or CSQ field named {name}")
        sources = [f"INFO/{key}" for key in declared if key.upper() in names]
        sources += [f"CSQ/{self._csq[column]}" for column in self._csq_columns]
        self.description = ", ".join(sources)

    def may_be_in(self, infos: bytes) -> bool:
        return bool(self._csq_columns) or any(name in infos.upper() for name in self._names)

    def value(self, site: Site) -> float:
        for pattern in self._patterns:
            match = pattern.search(b";" + site.info)
            if match and not isnan(value := self._listed(match[1].split(b","), site)):
                return value
        return self._in_csq(site) if self._csq_columns else nan

    def _listed(self, values: list[bytes], site: Site) -> float:
        values = values[self._per_allele_with_ref :]
        if len(values) == len(site.alts):
            return _phred(values[site.slot])
        # One value for several real alleles could be that of any of them.
        real = sum(alt.isalpha() for alt in site.alts)
        return _phred(values[0]) if len(values) == real == 1 else nan

    def _in_csq(self, site: Site) -> float:
        csq = (b";" + site.info).partition(b";CSQ=")[2].partition(b";")[0]
        if "ALLELE_NUM" in self._csq:
            column, names = self._csq.index("ALLELE_NUM"), {b"%d" % (site.slot + 1)}
        else:
            column = self._csq.index("ALLELE") if "ALLELE" in self._csq else 0
            spelt = _vep_alleles(site)
            others = set(spelt) - {spelt[site.slot]}
            names = {spelt[site.slot], site.alts[site.slot]} - others
        for entry in csq.split(b","):
            row = entry.split(b"|")
            if len(row) == len(self._csq) and row[column].upper() in names:
                for number in self._csq_columns:
                    if not isnan(value := _phred(row[number])):
                        return value
        return nan
