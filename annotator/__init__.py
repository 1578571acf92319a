"""Pathogenicity scores for missense variants and in-frame indels. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from annotator.errors import InputError
from annotator.version import VERSION as __version__

__all__ = ["Annotation", "Annotator", "InputError", "Matrix", "__version__"]

if TYPE_CHECKING:
    from annotator.api import Annotator
    from annotator.scoring.annotation import Annotation
    from annotator.scoring.matrix import Matrix
else:

    def __getattr__(name: str) -> object:
        """The API loads on first use, so that the command can act before NumPy loads."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("annotator.api"), name)
