"""Writes the table of other names that `annotator.names.synonyms` reads."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from annotator.names.synonyms import Relation
from annotator.support import hdf5
from precompute.sources.label_tables import read_rows

Entry = tuple[str, Relation, str]  # a name, and how it stands to a transcript
NO_TRANSCRIPT_ID = ""


def _entries(mane_summary: Path, hgnc: Path, protein_ids: Path) -> Iterator[Entry]:
    of_gene = defaultdict(list)
    mane = "refseq_nuc", "hgnc_id", "refseq_prot", "ensembl_prot"
    for transcript, gene, *proteins in read_rows(mane_summary, *mane):
        of_gene[gene].append(transcript)
        for name in proteins:
            yield name, Relation.CURRENT, transcript
            yield name.partition(".")[0], Relation.CURRENT, transcript
    for transcript, name, same in read_rows(protein_ids, "transcript", "uniprot", "same_sequence"):
        yield name, Relation.CURRENT if same == "1" else Relation.OTHER_SEQUENCE, transcript
    columns = "hgnc_id", "symbol", "ensembl_gene", "previous_symbols", "alias_symbols"
    for gene, symbol, ensembl, previous, aliases in read_rows(hgnc, *columns):
        # A gene without a transcript still keeps its symbol from being taken for another's alias.
        for transcript in of_gene[gene] or [symbol if symbol[:3] == "MT-" else NO_TRANSCRIPT_ID]:
            yield from ((name, Relation.CURRENT, transcript) for name in (symbol, ensembl))
            yield from ((name, Relation.PREVIOUS, transcript) for name in previous.split("|"))
            yield from ((name, Relation.ALIAS, transcript) for name in aliases.split("|"))


def write_synonyms(path: Path, mane_summary: Path, hgnc: Path, protein_ids: Path) -> None:
    found = defaultdict(set)
    for name, relation, transcript in _entries(mane_summary, hgnc, protein_ids):
        if name and name.isascii():
            found[name.upper()].add((relation, transcript))
    rows = [
        (name, relation, transcript)
        for name, entries in sorted(found.items())
        for relation, transcript in sorted(entries)
        if relation == min(entries)[0] and transcript != NO_TRANSCRIPT_ID
    ]
    names, relations, transcripts = zip(*rows, strict=True)
    arrays = {"name": np.array(names, "S"), "transcript": np.array(transcripts, "S")}
    hdf5.write(path, arrays | {"relation": np.array(relations, np.uint8)})
