"""Loads a model or a tokenizer through transformers, by name or from a folder."""

from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoTokenizer
from transformers.utils import logging

from annotator.errors import InputError
from precompute.esm.checkpoints import Checkpoint


def _loaded(kind: Any, checkpoint: Checkpoint, **options: object) -> Any:
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    name, revision = checkpoint
    try:
        return kind.from_pretrained(name, revision=revision, **options)
    except (ValueError, TypeError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{name} cannot be loaded as an {kind.__name__}: {error}") from None


def tokenizer(checkpoint: Checkpoint) -> Any:
    return _loaded(AutoTokenizer, checkpoint)


def model(architecture: Any, checkpoint: Checkpoint) -> Any:
    """Loads a model in float32, whatever type it was saved in. It must have all its weights."""
    found, info = _loaded(
        architecture, checkpoint, dtype=torch.float32, weights_only=True, output_loading_info=True
    )
    # transformers fills what is missing with random numbers. The contact head is never run.
    names = (name for name, _ in found.named_parameters() if "contact_head" not in name)
    if missing := [name for name in names if name in info["missing_keys"]]:
        raise InputError(
            f"{checkpoint.name} is not a whole {architecture.__name__}: it lacks {missing[0]}"
        )
    return found
