"""Reads MANE's summary, which names and ranks its transcripts."""

import csv
from pathlib import Path

from annotator.errors import InputError
from precompute.support.text import open_text
from precompute.transcripts.annotation import Transcript, rank_of


def read_mane_summary(path: Path) -> list[Transcript]:
    """Reads each coding transcript, with its whole span standing for its CDS."""
    with open_text(path) as text:
        try:
            return [
                Transcript(
                    name=row["RefSeq_nuc"],
                    gene=row["symbol"],
                    alias=row["Ensembl_nuc"],
                    rank=rank_of(row["MANE_status"]),
                    contig=row["GRCh38_chr"],
                    coding=[(int(row["chr_start"]) - 1, int(row["chr_end"]))],
                )
                for row in csv.DictReader(text, delimiter="\t", restval="")
                if row["RefSeq_nuc"].startswith("NM_")
            ]
        except KeyError as error:
            raise InputError(f"{path} is not a MANE summary: it has no column {error}") from None
        except ValueError as error:
            raise InputError(f"{path} has a row without its positions: {error}") from None
