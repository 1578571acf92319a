"""Finds one allele's values in its own record: in INFO fields, or in VEP's CSQ."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from annotator.genome.changes import Change
from annotator.vcf.header import Header

_BASES = re.compile(rb"(?i)[ACGTN]+|-")


class Site(NamedTuple):
    """One allele of a record."""

    info: bytes
    ref: bytes
    alts: list[bytes]
    slot: int


def _vep_names(site: Site) -> set[bytes]:
    """Gives what CSQ may call the allele. VEP drops a first base that all of an indel's share."""
    written = spelt = [alt.upper() for alt in site.alts]
    alleles = [site.ref.upper(), *(alt for alt in written if alt != b"*")]
    if len(set(map(len, alleles))) > 1 and len({allele[:1] for allele in alleles}) == 1:
        spelt = [alt[1:] or b"-" for alt in written]
    return {spelt[site.slot], written[site.slot]} - (set(spelt) - {spelt[site.slot]})


def _minimal_name(site: Site) -> bytes:
    ref, alt = (each.upper().decode("latin-1") for each in (site.ref, site.alts[site.slot]))
    return Change(0, ref, alt).trimmed().alt.encode("latin-1") or b"-"


def _single(values: Iterable[bytes]) -> bytes:
    """Gives the one value that dbNSFP repeats for each transcript, or nothing if they differ."""
    distinct = {each for value in values for each in value.split(b"&")} - {b"", b"."}
    return distinct.pop() if len(distinct) == 1 else b""


def _own(values: list[bytes], site: Site, per_allele: bool) -> bytes:
    """Picks this allele's item from an INFO list, which may be declared to be `per_allele`."""
    only_alt = sum(alt.isalpha() for alt in site.alts) == 1
    # Equal values for several ALTs could be those of one of them, repeated.
    if len(values) == len(site.alts) and (per_allele or only_alt or len(set(values)) > 1):
        return _single([values[site.slot]])
    return _single(values) if only_alt and (len(values) == 1 or not per_allele) else b""


class _Consequences:
    """A field that VEP wrote: CSQ, or the same under another name such as `vep` or `ANN`."""

    def __init__(self, key: str, description: str, names: Sequence[str]) -> None:
        self.key, self._start = key, f";{key}=".encode()
        self.titles = [
            each.strip().upper() for each in description.partition("Format:")[2].split("|")
        ]
        self.columns = {name: self.titles.index(name) for name in names if name in self.titles}

    def rows(self, info: bytes, site: Site) -> list[list[bytes]]:
        """Gives the entries that are about this allele."""
        entries = info.partition(self._start)[2].partition(b";")[0].split(b",")
        rows = [row for entry in entries if len(row := entry.split(b"|")) == len(self.titles)]
        allele = self.titles.index("ALLELE") if "ALLELE" in self.titles else 0
        names = _vep_names(site)
        if "ALLELE_NUM" in self.titles:
            number, own = self.titles.index("ALLELE_NUM"), b"%d" % (site.slot + 1)
            # `--minimal` trims an allele further. Splitting a record after VEP leaves the numbers
            # of the record that it came from, so a number counts only if no name denies it.
            fitting = {*names, _minimal_name(site)}
            numbered = [row for row in rows if row[number] == own]
            spelt = {row[allele].upper() for row in numbered if _BASES.fullmatch(row[allele])}
            if numbered and spelt <= fitting:
                return numbered
        return [row for row in rows if row[allele].upper() in names]


class AlleleValues:
    """The fields of a file that have one of some upper-case names."""

    def __init__(self, header: Header, names: Sequence[str]) -> None:
        infos = {key.upper(): info for key, info in header.infos.items()}
        self._patterns = {n: re.compile(rb"(?i);%b=([^;]*)" % re.escape(n.encode())) for n in names}
        # SnpSift declares dbNSFP's fields per allele, and lists them per transcript.
        self._numbers = {n: infos[n].number for n in names if n in infos and "DBNSFP" not in n}
        by_vep = [
            _Consequences(key, info.description, names)
            for key, info in header.infos.items()
            if "Format:" in info.description
        ]
        self._by_vep = [each for each in by_vep if each.columns]
        self.keys = [*names, *(each.key.upper() for each in self._by_vep)]
        self.declared = [*header.infos, *(title for each in by_vep for title in each.titles)]

        sources = [f"INFO/{key}" for key in header.infos if key.upper() in names]
        sources += [f"{each.key}/{column}" for each in self._by_vep for column in each.columns]
        self.description = ", ".join(sources)

    def texts(self, site: Site) -> Iterator[tuple[str, bytes]]:
        """Gives each field's name and this allele's value, which may be empty."""
        info = b";" + site.info
        for key, pattern in self._patterns.items():
            if match := pattern.search(info):
                number = self._numbers.get(key)
                yield key, _own(match[1].split(b",")[number == "R" :], site, number in ("A", "R"))
        for consequences in self._by_vep:
            for row in consequences.rows(info, site):
                for key, column in consequences.columns.items():
                    yield key, _single([row[column]])
