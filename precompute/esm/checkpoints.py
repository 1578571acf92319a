"""Identifies a pretrained model by its weights, and says where its output is cached."""

import re
from pathlib import Path
from typing import NamedTuple

from huggingface_hub import hf_hub_download

from annotator.errors import InputError
from annotator.genome.sequences import digest
from precompute.support.checksums import checksum

# This rises whenever the same weights would give other cached values, as with new windows.
CACHE_VERSION = 2
_MODEL_FILES = (".json", ".txt", ".safetensors", ".bin")


class Checkpoint(NamedTuple):
    name: str  # on Hugging Face, or of a folder
    revision: str  # the hub's commit, or a checksum of the folder's files

    @classmethod
    def named(cls, name: str) -> Checkpoint:
        if Path(name).is_dir():
            files = sorted(file for file in Path(name).iterdir() if file.suffix in _MODEL_FILES)
            return cls(name, digest(" ".join(map(checksum, files))))
        try:
            config = hf_hub_download(name, "config.json")
        except (OSError, ValueError) as error:
            raise InputError(f"{name} is no folder, and cannot be downloaded: {error}") from None
        return cls(name, Path(config).parent.name)  # the hub keeps each commit in a folder

    def cached(self, cache: Path | None, sequence: str) -> Path | None:
        """Gives the file for this model's output on a sequence, if there is a cache."""
        name = re.sub(r"[^\w-]", "-", Path(self.name).name)
        folder, key = f"{name}-{self.revision[:16]}-v{CACHE_VERSION}", digest(sequence)
        return cache / folder / key[:2] / f"{key}.h5" if cache else None
