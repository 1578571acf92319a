"""The commands that a plain install has, a module for each, and the options that they share."""

import click


def say(message: str) -> None:
    click.echo(f"vcf-annotate: {message}", err=True)
