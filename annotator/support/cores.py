"""Counts the cores that a run may use."""

import os


def usable_cores() -> int:
    """A scheduler or a container may allow fewer than the machine has."""
    return os.process_cpu_count() or 1


def default_threads() -> int:
    return min(4, usable_cores())
