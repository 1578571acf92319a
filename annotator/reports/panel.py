"""A user's list of genes, and which of them cannot be assessed whole."""

from collections.abc import Sequence

from annotator.errors import InputError
from annotator.names.synonyms import Synonyms
from annotator.scoring.scorer import Scorer


class Panel:
    def __init__(self, scorer: Scorer, names: Sequence[str]) -> None:
        self._scorer, index, synonyms = scorer, scorer.transcripts, Synonyms(scorer.transcripts)
        self.genes = set(names)  # a gene without a transcript may still have noted alleles
        self._transcripts, self._unknown = set[int](), dict[str, str]()
        self.count, self.renamed = len(names), list[str]()
        for name in names:
            try:
                found, messages = synonyms.transcripts(name)
            except InputError as error:
                self._unknown[name] = str(error)
                continue
            self._transcripts.update(found)
            self.genes.update(index.genes[number].decode() for number in found)
            self.renamed += messages

    def _shortfall(self, transcript: int, assembly: str | None) -> str | None:
        index = self._scorer.transcripts
        name, protein = index.names[transcript].decode(), index.protein(transcript)
        bases, exons = 3 * len(protein), index.on(assembly).exons_of(transcript)
        placed = sum(max(0, min(exon.length, bases - exon.offset)) for exon in exons)
        if not self._scorer.store_of(protein):
            return f"no store has the protein of {name}"
        if placed < bases:
            return f"{placed:,} of the {bases:,} coding bases of {name} are placed on the assembly"
        return None

    def shortfalls(self, assembly: str | None) -> list[tuple[str, str]]:
        """Gives each gene that is not assessed whole, with the reason."""
        genes = self._scorer.transcripts.genes
        found = [(genes[x].decode(), self._shortfall(x, assembly)) for x in self._transcripts]
        return sorted([*self._unknown.items(), *((gene, why) for gene, why in found if why)])
