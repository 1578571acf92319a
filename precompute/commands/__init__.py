"""The commands under `vcf-annotate precompute`, and what they share."""

import click


def say(message: str) -> None:
    click.echo(f"vcf-annotate: {message}", err=True)
