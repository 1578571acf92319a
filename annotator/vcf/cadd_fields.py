"""Finds an allele's CADD PHRED in its own record: in an INFO field, or in VEP's CSQ."""

import re
from math import isnan, nan
from typing import NamedTuple

from annotator.errors import InputError
from annotator.scoring.phred import read_phred
from annotator.vcf.header import Header
from annotator.vcf.info import key_finder

DEFAULT_NAMES = ("CADD_PHRED", "CADD_SNV")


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


def _is_raw(name: str, description: str) -> bool:
    says_raw = re.search(r"(?i)\braw", description) and "phred" not in description.lower()
    return "RAW" in name or bool(says_raw)


def _own(values: list[bytes], site: Site) -> bytes:
    """Picks this allele's item from an INFO list."""
    if len(values) == len(site.alts):
        return values[site.slot]
    # One value for several real alleles could be that of any of them.
    return values[0] if len(values) == sum(alt.isalpha() for alt in site.alts) == 1 else b""


class CaddFields:
    """Reads CADD from records. An INFO field is found whether or not the header declares it."""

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
                if not isnan(value := read_phred(_own(values, site), key)):
                    return value
        if not self._csq_columns:
            return nan
        for row in self._csq_rows(info.partition(b";CSQ=")[2].partition(b";")[0], site):
            for key, column in self._csq_columns.items():
                if not isnan(value := read_phred(row[column], key)):
                    return value
        return nan

    def _csq_rows(self, csq: bytes, site: Site) -> list[list[bytes]]:
        """Gives the entries of CSQ that are about this allele."""
        rows = [row for entry in csq.split(b",") if len(row := entry.split(b"|")) == len(self._csq)]
        if "ALLELE_NUM" in self._csq:
            column = self._csq.index("ALLELE_NUM")
            numbers = [b"%d" % (slot + 1) for slot in range(len(site.alts))]
            # Splitting a record after VEP leaves the numbers of the record that it came from.
            if all(row[column] in numbers for row in rows):
                return [row for row in rows if row[column] == numbers[site.slot]]
        column, names = self._csq.index("ALLELE") if "ALLELE" in self._csq else 0, _vep_names(site)
        return [row for row in rows if row[column].upper() in names]
