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

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(str(note.name).lower() for note in self)


# The report shows these beside its counts.
MEANINGS = {
    Note.REF_MISMATCH: "No score: REF is not the transcript's base",
    Note.SPLICE_BOUNDARY: "No score: the indel may reach into an intron",
    Note.NOT_IN_STORE: "No score: the store lacks this protein or change",
    Note.NO_TRANSCRIPT: "In a gene or on a contig that the index lacks",
    Note.NONSTANDARD_RESIDUE: "No score: selenocysteine or an unknown residue",
    Note.TOO_LONG: "No score: the allele is longer than any exon",
    Note.UNCALIBRATED: "Scored, without points: not calibrated for this kind of change",
    Note.NEAR_SPLICE: "Scored, benign points withheld: near a splice junction",
    Note.TRUNCATES_OTHER: "Scored, benign points withheld: it truncates another transcript",
}
