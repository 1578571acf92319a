"""Tells a whole download from a damaged one, or from an error page sent as a success."""

import gzip
import json
import zipfile
from pathlib import Path
from typing import IO

from annotator.errors import InputError
from precompute.sources.alignments import tree_rows
from precompute.sources.archives import files_in_tar
from precompute.sources.chains import protein_chains


def check_gzip(source: Path | IO[bytes]) -> None:
    """gzip compares its checksum at the end."""
    with gzip.open(source) as file:
        if not file.read(1):
            raise InputError("it is empty")
        while file.read(1 << 20):
            pass


def check_tar(path: Path) -> None:
    """A tar has no checksum of its contents, but its gzipped members have."""
    for name, stream in files_in_tar(path):
        if name.endswith(".gz"):
            check_gzip(stream)


def check_zip(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            if name := archive.testzip():
                raise InputError(f"{name} fails its checksum")
    except zipfile.BadZipFile as error:
        raise InputError(str(error)) from None


def check_structure(path: Path) -> None:
    protein_chains(path.read_bytes())


def check_tree(path: Path) -> None:
    tree_rows(json.loads(path.read_bytes()))
