"""What a VCF header says, and the lines that we add to it."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from annotator.errors import InputError
from annotator.fields import FIELDS, definition
from annotator.store import Store
from annotator.version import VERSION

_PREFIX = "##vcfAnnotate"
_OURS = re.compile(rf"{_PREFIX}[A-Z]\w*=|##INFO=<(?:[^\"]*,)? *ID=(?:{'|'.join(FIELDS)})[,>]")
_ATTRIBUTE = re.compile(r'(\w+)=("(?:[^"\\]|\\.)*"|[^,>]*)')
_MODELS = (
    "GAE, GAE_CADD and SHINE come from this project's own models, built after Danner et al. 2025 "
    "and Fan et al. 2023. They are not those authors' published scores."
)


class Info(NamedTuple):
    number: str
    type: str
    description: str


def provenance(stores: Sequence[Store], assembly: str | None, cadd: str | None = None) -> list[str]:
    """Header lines that say what gave the scores. They hold no path or date, so reruns agree."""
    facts = [("Version", VERSION), ("Assembly", assembly or "unknown"), ("Models", _MODELS)]
    facts += [("Store", f"{store.identity}: {store.description}") for store in stores]
    facts += [("Cadd", cadd)] if cadd else []
    return [f"{_PREFIX}{key}={re.sub(r'[^ -~]', '?', value)}" for key, value in facts]


class Header:
    def __init__(self, text: bytes) -> None:
        # Latin-1 gives every byte back as it came, whatever the header's encoding.
        *self._meta, self._last = re.findall(r"[^\n]*\n|[^\n]+", text.decode("latin-1"))
        self.line_count = len(self._meta) + 1
        names = self._last.rstrip().split("\t")
        if len(names) < 8:
            raise InputError(
                f"line {self.line_count}: expected 8 or more tab-separated columns in the #CHROM "
                f"line, found {len(names)}"
            )
        self.columns = len(names) if len(names) > 9 else 8
        self.contigs = {c["ID"]: c.get("length", "") for c in self._structured("contig")}
        self.infos = {
            info["ID"]: Info(*(info.get(key, "") for key in ("Number", "Type", "Description")))
            for info in self._structured("INFO")
        }
        for field, (kind, _) in FIELDS.items():
            if field in self.infos and self.infos[field][:2] != ("A", kind):
                raise InputError(
                    f"its INFO field {field} is another tool's, and would be overwritten; rename "
                    "it first, for example with `bcftools annotate --rename-annots`"
                )

    def _structured(self, key: str) -> Iterable[dict[str, str]]:
        for value in self.values(key):
            attributes = {name: text.strip('"') for name, text in _ATTRIBUTE.findall(value)}
            if "ID" in attributes:
                yield attributes

    def values(self, key: str) -> list[str]:
        start = f"##{key}="
        return [line[len(start) :].rstrip() for line in self._meta if line.startswith(start)]

    @property
    def annotated(self) -> bool:
        return any(field in self.infos for field in FIELDS)

    def text(self, provenance: list[str]) -> bytes:
        """With our lines, in place of any from an earlier run."""
        end = "\r\n" if self._last.endswith("\r\n") else "\n"
        theirs = [line for line in self._meta if not _OURS.match(line)]
        ours = [line + end for line in (*map(definition, FIELDS), *provenance)]
        before, sign, last = self._last.partition("#")  # a byte-order mark stays first
        return "".join([before, *theirs, *ours, sign, last]).encode("latin-1")
