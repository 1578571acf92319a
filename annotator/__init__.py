"""Pathogenicity scores for missense variants and in-frame indels. See docs/python.md."""

from annotator.annotation import Annotation
from annotator.api import Annotator, Matrix
from annotator.errors import InputError
from annotator.version import VERSION as __version__

__all__ = ["Annotation", "Annotator", "InputError", "Matrix", "__version__"]
