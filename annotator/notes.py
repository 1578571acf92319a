from enum import IntFlag, auto


class Note(IntFlag):
    """Why a score or its evidence is withheld. `VA_NOTE` shows the names, in lower case."""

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
