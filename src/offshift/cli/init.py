"""`offshift init`: start a study in this folder."""

import argparse
from pathlib import Path

from offshift.errors import InputError
from offshift.files import write_text
from offshift.workflow.places import ROOT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = "Write the default study's config.yaml, with every key explained."


def run(arguments: argparse.Namespace) -> None:
    path = Path("config.yaml")
    if path.exists():
        raise InputError(f"{path} already exists. Move it away to start afresh.")
    write_text(path, (ROOT / path).read_text(encoding="utf-8"))
    print(f"Wrote {path}. Edit it, then: offshift run")
