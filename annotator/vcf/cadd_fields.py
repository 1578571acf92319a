"""Finds an allele's CADD PHRED in its own record: in an INFO field, or in VEP's CSQ."""

import re
from math import isnan, nan

from annotator.errors import InputError
from annotator.scoring.fields import FIELDS
from annotator.scoring.phred import read_phred
from annotator.vcf.allele_values import AlleleValues, Site
from annotator.vcf.header import Header

USUAL_NAMES = ("CADD_PHRED", "CADD_SNV", "DBNSFP_CADD_PHRED")
IF_DESCRIBED_AS_PHRED = "CADD"  # as nf-core's raredisease writes it


def _is_raw(name: str, description: str) -> bool:
    says_raw = re.search(r"(?i)\braw", description) and "phred" not in description.lower()
    return "RAW" in name or bool(says_raw)


class CaddFields(AlleleValues):
    """The fields of a file that hold CADD PHRED: the one that is named, or the usual ones."""

    def __init__(self, header: Header, name: str | None) -> None:
        described = {key.upper(): info.description for key, info in header.infos.items()}
        names = [name.upper()] if name else [*USUAL_NAMES]
        if not name and "phred" in described.get(IF_DESCRIBED_AS_PHRED, "").lower():
            names.append(IF_DESCRIBED_AS_PHRED)
        names = [key for key in names if not _is_raw(key, described.get(key, ""))]
        if name and not names:
            raise InputError(f"{name} holds raw CADD scores, and GAE_CADD needs PHRED")
        super().__init__(header, names)
        if name and not self.description:
            raise InputError(f"its header has no INFO or CSQ field named {name}")
        unused = [key for key in self.declared if "CADD" in key.upper() and key not in FIELDS]
        self.cautions: list[str] = []
        if unused and not self.description:
            self.cautions.append(
                f"not used for GAE_CADD: {', '.join(unused[:5])}; if one holds CADD's PHRED, "
                "name it with --cadd-field"
            )

    def value(self, site: Site) -> float:
        for key, text in self.texts(site):
            if not isnan(value := read_phred(text, key)):
                return value
        return nan
