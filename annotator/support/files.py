"""Publishes a file in one step, so that it appears whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def _descriptor(path: Path) -> int | None:
    """Gives the number of the open file that a name such as /dev/stdout stands for."""
    if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
        return int(path.name)
    return {"/dev/stdout": 1, "/dev/stderr": 2}.get(str(path))


@contextmanager
def published(path: Path) -> Iterator[Path]:
    """Gives a draft, which becomes `path` if the block ends well and is removed otherwise."""
    if path.exists() and not path.is_file():
        yield path  # a pipe or a device cannot be replaced
        return
    descriptor, path = _descriptor(path), path.resolve()
    draft = path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}.part")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    try:
        if path.exists():
            shutil.copymode(path, draft)  # a file kept private stays private
        yield draft
        if descriptor is None:
            draft.replace(path)
        else:  # the shell opened it, perhaps to append, and opening it again would empty it
            with draft.open("rb") as source, open(descriptor, "wb", closefd=False) as target:
                shutil.copyfileobj(source, target)
    finally:
        draft.unlink(missing_ok=True)
