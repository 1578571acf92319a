"""Files appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def published(path: Path) -> Iterator[Path]:
    """A draft that takes the place of `path` if the block ends well, and is removed otherwise."""
    if path.exists() and not path.is_file():
        yield path  # a pipe or a device cannot be replaced
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}.part")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        if path.exists():
            shutil.copymode(path, draft)  # a file kept private stays private
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
