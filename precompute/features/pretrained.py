"""Loads a model or a tokenizer through transformers, by name or from a folder."""

from typing import Any

from safetensors import SafetensorError
from transformers import AutoTokenizer
from transformers.utils import logging

from annotator.errors import InputError


def _loaded(kind: Any, name: str, **options: bool) -> Any:
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    try:
        return kind.from_pretrained(name, **options)
    except (ValueError, TypeError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{name} cannot be loaded as an {kind.__name__}: {error}") from None


def tokenizer(name: str) -> Any:
    return _loaded(AutoTokenizer, name)


def model(architecture: Any, name: str) -> Any:
    """transformers would fill whatever the checkpoint lacks with random numbers."""
    found, info = _loaded(architecture, name, weights_only=True, output_loading_info=True)
    for weight, _ in found.named_parameters():
        if weight in info["missing_keys"] and "contact_head" not in weight:  # which is never run
            raise InputError(f"{name} is not a whole {architecture.__name__}: it lacks {weight}")
    return found
