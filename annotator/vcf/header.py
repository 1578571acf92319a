"""What a VCF header says, and the lines that we add to it."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from annotator.errors import InputError
from annotator.genome.contigs import MITOCHONDRION, contig_code, is_rcrs
from annotator.scoring.fields import FIELDS, definition
from annotator.scoring.store import Store
from annotator.version import VERSION

_COLUMNS = "#CHROM POS ID REF ALT QUAL FILTER INFO"
PROVENANCE_PREFIX = "##vcfAnnotate"
_OURS = re.compile(
    rf"{PROVENANCE_PREFIX}[A-Z]\w*=|##INFO=<(?:[^\"]*,)? *ID=(?:{'|'.join(FIELDS)})[,>]"
)
_ATTRIBUTE = re.compile(r'\b(\w++)=("(?:[^"\\]++|\\.)*+"|[^,>]*)')
_ENTRY = re.compile(r"##(contig|FILTER|INFO|FORMAT)=<")
_MARK = "\xef\xbb\xbf"
_MODELS = (
    "GAE, GAE_CADD and SHINE come from this project's own models, built after Danner et al. 2025 "
    "and Fan et al. 2023. They are not those authors' published scores."
)


class Info(NamedTuple):
    number: str
    type: str
    description: str


def provenance(stores: Sequence[Store], assembly: str | None, cadd: str | None = None) -> list[str]:
    """Gives the header lines that say what scored. They hold no path or date, so reruns agree."""
    facts = [("Version", VERSION), ("Assembly", assembly or "unknown"), ("Models", _MODELS)]
    facts += [("Store", f"{store.identity}: {store.description}") for store in stores]
    facts += [("Cadd", cadd)] if cadd else []
    return [f"{PROVENANCE_PREFIX}{key}={re.sub(r'[^ -~]', '?', value)}" for key, value in facts]


def _attributes(text: str) -> dict[str, str]:
    return {name: value.strip('"') for name, value in _ATTRIBUTE.findall(text)}


class Header:
    def __init__(self, text: bytes, tidy: bool = False) -> None:
        """With `tidy`, a byte-order mark and blank lines are left out."""
        # Latin-1 gives every byte back as it came, whatever the header's encoding.
        lines = re.findall(r"[^\n]*\n|[^\n]+", text.decode("latin-1"))
        self.line_count = len(lines)
        self._mark = _MARK if lines[0].startswith(_MARK) and not tidy else ""
        lines[0] = lines[0].removeprefix(_MARK)
        *self._meta, self._last = [line for line in lines if line.strip() or not tidy]
        names = self._last.rstrip().split("\t", 9)
        if " ".join(name.strip() for name in names[:8]).upper() != _COLUMNS or len(names) < 8:
            raise InputError(
                f"line {self.line_count}: expected the tab-separated columns {_COLUMNS}, "
                f"found {self._last.rstrip()[:60]!r}"
            )
        self.has_samples = len(names) > 9
        self.fingerprint = hashlib.sha256(text).hexdigest()
        self.columns = self._last.rstrip().count("\t") + 1 if len(names) > 9 else 8
        self.contigs = {c["ID"]: c.get("length", "") for c in self._structured("contig")}
        self.infos = {
            info["ID"]: Info(*(info.get(key, "") for key in ("Number", "Type", "Description")))
            for info in self._structured("INFO")
        }
        for field, (_, kind, _) in FIELDS.items():
            if field in self.infos and self.infos[field][:2] != ("A", kind):
                raise InputError(
                    f"its INFO field {field} is another tool's, and would be overwritten; rename "
                    "it first, for example with `bcftools annotate --rename-annots`"
                )

    def _structured(self, key: str) -> Iterable[dict[str, str]]:
        return (found for found in map(_attributes, self.values(key)) if "ID" in found)

    def values(self, key: str) -> list[str]:
        start = f"##{key}="
        return [line[len(start) :].rstrip() for line in self._meta if line.startswith(start)]

    def locates(self, contig: str, assembly: str | None) -> bool:
        """Says whether positions on a contig can be trusted: an old chrM has other numbers."""
        if contig_code(contig) != MITOCHONDRION:
            return True
        return is_rcrs(contig, self.contigs.get(contig, ""), assembly)

    @property
    def samples(self) -> list[str]:
        return self._last.rstrip().encode("latin-1").decode(errors="replace").split("\t")[9:]

    @property
    def provenance_keys(self) -> list[str]:
        """The key of each line in which an earlier run said what scored."""
        ours = (line for line in self._meta if line.startswith(PROVENANCE_PREFIX))
        return [line[2:].partition("=")[0] for line in ours if _OURS.match(line)]

    @property
    def annotated(self) -> bool:
        """Says whether an earlier run has declared our fields."""
        return any(field in self.infos for field in FIELDS)

    @cached_property
    def dictionaries(self) -> tuple[dict[str, int], dict[str, int]]:
        """The numbers that stand for contigs, and for keys, in BCF. Our fields are among them."""
        contigs, keys = dict[str, int](), {"PASS": 0}
        next_free = {"contig": 0, "key": 1}
        for line in (*self._meta, *map(definition, FIELDS)):
            entry = _ENTRY.match(line)
            found = _attributes(line[entry.end() :]) if entry else {}
            if not entry or "ID" not in found:
                continue
            kind, numbers = ("contig", contigs) if entry[1] == "contig" else ("key", keys)
            stated = found.get("IDX", "")
            number = int(stated) if re.fullmatch("[0-9]{1,9}", stated) else next_free[kind]
            number = numbers.setdefault(found["ID"], number)
            next_free[kind] = max(next_free[kind], number + 1)
        return contigs, keys

    def _lines(self, provenance: list[str]) -> list[str]:
        """Gives the header's lines with ours, in place of any from an earlier run."""
        end = "\r\n" if self._last.endswith("\r\n") else "\n"
        theirs = [line for line in self._meta if not _OURS.match(line)]
        ours = [line + end for line in (*map(definition, FIELDS), *provenance)]
        return [self._mark, *theirs, *ours, self._last]

    def text(self, provenance: list[str]) -> bytes:
        return "".join(self._lines(provenance)).encode("latin-1")

    def numbered(self, provenance: list[str]) -> bytes:
        """Gives the header for BCF. Each key states its number, which moving lines could change."""
        lines = self._lines(provenance)
        for i, line in enumerate(lines):
            if (entry := _ENTRY.match(line)) and entry[1] != "contig":
                found = _attributes(line[entry.end() :])
                if "ID" in found and "IDX" not in found:
                    before, _, after = line.rpartition(">")
                    lines[i] = f"{before},IDX={self.dictionaries[1][found['ID']]}>{after}"
        return "".join(lines).encode("latin-1")
