"""The notes of `VA_NOTE`, which say why a score or its evidence is withheld."""

from enum import IntFlag, auto


class Note(IntFlag):
    """An allele may have several notes. `VA_NOTE` shows their names, in lower case."""

    NONE = 0
    REF_MISMATCH = auto()
    SPLICE_BOUNDARY = auto()
    NOT_IN_STORE = auto()
    NO_TRANSCRIPT = auto()
    NONSTANDARD_RESIDUE = auto()
    TOO_LONG = auto()
    UNCALIBRATED = auto()
    NEAR_SPLICE = auto()
    TRUNCATES_OTHER = auto()
    SAME_CODON = auto()
    REFERENCE_DIFFERS = auto()
    OTHER_ISOFORM = auto()
    REPEAT_EXPANSION = auto()
    UNRELIABLE_GENE = auto()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(str(note.name).lower() for note in self)


# These say that the codon in the sample is not the one that was scored. A score stays, without
# points. They are plain integers, which NumPy handles far quicker than flags.
ABOUT_THE_CODON = int(Note.SAME_CODON | Note.REFERENCE_DIFFERS)
FORBID_A_SCORE = int(
    Note.REF_MISMATCH | Note.SPLICE_BOUNDARY | Note.NONSTANDARD_RESIDUE | Note.TOO_LONG
)

# The report shows these beside its counts.
MEANINGS = {
    Note.REF_MISMATCH: "No score: REF is not the transcript's base",
    Note.SPLICE_BOUNDARY: "No score: the in-frame change crosses a splice junction",
    Note.NOT_IN_STORE: "No score: the store lacks this protein or change",
    Note.NO_TRANSCRIPT: "No score: it may be coding, where the index has no transcript",
    Note.NONSTANDARD_RESIDUE: "No score: selenocysteine or an unknown residue",
    Note.TOO_LONG: "No score: the allele is longer than any exon",
    Note.UNCALIBRATED: "Scored, without points: not calibrated for this kind of change",
    Note.NEAR_SPLICE: "Scored, benign points withheld: near a splice junction",
    Note.TRUNCATES_OTHER: "Scored, benign points withheld: it truncates another transcript",
    Note.SAME_CODON: "Points withheld: a sample may carry it together with another in its codon",
    Note.REFERENCE_DIFFERS: "Points withheld: the assembly's own codon is not the transcript's",
    Note.OTHER_ISOFORM: "No score for a RefSeq transcript that reads these bases in its own way",
    Note.REPEAT_EXPANSION: "Benign points withheld: it lengthens a long run of one residue",
    Note.UNRELIABLE_GENE: "Benign points withheld: this gene's low scores are too often pathogenic",
}
