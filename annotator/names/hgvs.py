"""Writes and reads protein changes in HGVS notation."""

import re

from annotator.errors import InputError
from annotator.genome.changes import Change
from annotator.genome.sequences import AMINO_ACIDS
from annotator.genome.translation import Truncation

_NAMES = "Ala Cys Asp Glu Phe Gly His Ile Lys Leu Met Asn Pro Gln Arg Ser Thr Val Trp Tyr"
NAMES = dict(zip(AMINO_ACIDS, _NAMES.split(), strict=True)) | {"U": "Sec", "X": "Xaa", "*": "Ter"}
LONGEST_SIGNAL = 40  # residues, which covers nearly all signal peptides
_NAMED = str.maketrans(NAMES)
_LETTERS = {name.upper(): letter for letter, name in NAMES.items()}
_CHANGE = re.compile(
    r"(?:P\.)?\(?([A-Z]{3}|[A-Z*])(\d{1,9})(?:_([A-Z]{3}|[A-Z*])(\d{1,9}))?([A-Z*=]+)\)?", re.I
)


def describe(change: Change, protein: str) -> str:
    """Names a normalised change, in three-letter codes.

    >>> describe(Change(3, "", "KA"), "MKAG")
    'p.Lys2_Ala3dup'
    """

    def span(start: int, stop: int) -> str:
        first, last = NAMES[protein[start]], NAMES[protein[stop - 1 : stop] or "*"]
        return f"{first}{stop}" if stop == start + 1 else f"{first}{start + 1}_{last}{stop}"

    start, ref, alt = change
    names = alt.translate(_NAMED)
    if not ref:
        if protein.endswith(alt, 0, start):
            return f"p.{span(start - len(alt), start)}dup"
        return f"p.{span(start - 1, start + 1)}ins{names}"
    verb = "" if len(ref) == len(alt) == 1 else "delins" if alt else "del"
    return f"p.{span(start, start + len(ref))}{verb}{names}"


def describe_unchanged(position: int, protein: str) -> str:
    return f"p.{NAMES[protein[position : position + 1] or '*']}{position + 1}="


def describe_truncation(found: Truncation, protein: str) -> str:
    """Names a frameshift, a new stop, or a lost start or stop, by the first residue that changes.

    >>> describe_truncation(Truncation(2, "*", False), "MKAG")
    'p.Ala3Ter'
    """
    position, residues, shifted = found
    residue = residues[:1]
    site = describe_unchanged(position, protein).removesuffix("=")
    if position == 0:
        return f"{site}?"
    if position == len(protein):
        return f"{site}{NAMES.get(residue, '')}ext*?"
    if residue == "*":
        return f"{site}Ter"
    return f"{site}fs" if shifted else f"{site}delins{residues.translate(_NAMED)}"


def _legacy_offer(match: re.Match[str], residue: str, protein: str) -> str:
    """Offers a residue's numbers, supposing that it was counted in the mature protein."""
    name, number, last, _, rest = match.groups()
    later = range(int(number), min(len(protein), int(number) + LONGEST_SIGNAL))
    places = [at + 1 for at in later if protein[at] == residue]
    if last or not places:
        return ""
    if places[0] == int(number) + 1:
        return f"; if the number leaves out the start codon, it is p.{name}{places[0]}{rest}"
    offers = " or ".join(f"p.{name}{at}{rest}" for at in places)
    return f"; if the number leaves out a signal peptide, it may be {offers}"


def parse(text: str, protein: str) -> Change:
    """Reads a substitution, del, dup, ins or delins, in one- or three-letter codes.

    >>> parse("p.K2_A3delinsW", "MKAG") == parse("(lys2_ala3delinstrp)", "MKAG")
    True
    """
    match = _CHANGE.fullmatch(text)
    if not match:
        raise InputError(f"{text!r} is not a protein change such as p.Arg175His or p.F508del")
    first, start, last, stop, rest = match.groups()
    three_letters = len(first) == 3

    def letters(names: str) -> str:
        names = names.upper()
        if three_letters:
            names = "".join(_LETTERS.get(n, "?") for n in re.findall(r"\*|.{1,3}", names))
        if not set(names) <= set(NAMES):
            raise InputError(f"{text!r} is not a missense or in-frame change of known residues")
        return names

    for name, number in ((first, int(start)), (last or first, int(stop or start))):
        if not 0 < number <= len(protein) + 1:
            raise InputError(f"{text}: the protein has {len(protein)} residues")
        found = protein[number - 1 : number] or "*"
        if found != letters(name):
            offer = _legacy_offer(match, letters(first), protein)
            raise InputError(f"{text}: residue {number} is {NAMES[found]}, not {name}{offer}")
    begin, end = int(start) - 1, int(stop or start)
    ref = (protein + "*")[begin:end]
    # The cut is after the last word, since `delPheinsTrp` names what it deletes.
    verb, residues = re.split("(?i)(?<=ins)|(?<=del)(?!.*ins)|(?<=dup)|$", rest, maxsplit=1)
    verb = verb.lower()
    if ref and verb in ("del", "dup") and letters(residues) in ("", ref):
        return Change(begin, ref, ref * 2 if verb == "dup" else "")
    if ref and verb == "delins" and residues:
        return Change(begin, ref, letters(residues))
    if len(ref) == 2 and verb == "ins" and residues:
        return Change(begin + 1, "", letters(residues))
    if not last and rest.upper() == "X":  # the older sign of a stop
        return Change(begin, ref, "*")
    if not last and len(alt := ref if rest == "=" else letters(rest)) == 1:
        return Change(begin, ref, alt)
    raise InputError(f"{text!r} is not a substitution, del, dup, ins or delins")
