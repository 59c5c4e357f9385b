"""`offshift run`: hand the workflow to Snakemake."""

import argparse
import os
import sys
from pathlib import Path

from offshift.errors import InputError
from offshift.workflow.config_files import check_yaml
from offshift.workflow.places import ROOT

_PRESETS = {path.stem: path for path in sorted((ROOT / "configs").glob("*.yaml"))}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "offshift run [PRESET | FILE.yaml] [SNAKEMAKE ARGUMENTS ...]"
    parser.description = (
        "Run the study that ./config.yaml describes, or the default one, on all cores. A preset, "
        "or a file of your own, is laid over it and writes under results/NAME/. Other arguments "
        "go to Snakemake: -n, --cores 2, --config seeds=[1], --profile slurm, or a file to build."
    )
    parser.epilog = f"presets: {', '.join(_PRESETS)}"


def run(arguments: argparse.Namespace) -> None:
    os.execv(
        sys.executable, [sys.executable, "-m", "snakemake", *snakemake_arguments(arguments.argv)]
    )


def snakemake_arguments(words: list[str]) -> list[str]:
    configs = []
    if words and not words[0].startswith("-") and (config := _config_named(words[0])):
        configs, words = [config], words[1:]
    parser = argparse.ArgumentParser(prog="offshift run", add_help=False, allow_abbrev=False)
    parser.add_argument(
        "--configfile", "--configfiles", nargs="+", action="extend", default=configs
    )
    parser.add_argument("--profile", action="append", default=[])
    parser.add_argument("--logger", default="offshift")
    ours, others = parser.parse_known_args(words)
    for file in ours.configfile:
        check_yaml(file)
    options = ["--configfile", *ours.configfile] if ours.configfile else []
    for profile in ours.profile:
        bundled = ROOT / "profiles" / profile
        use_ours = bundled.is_dir() and not Path(profile).exists()
        options += ["--profile", str(bundled) if use_ours else profile]
    if not ours.profile:
        options += ["--cores", "all"]
    options += ["--logger", ours.logger]
    # An option with one value comes last, so that a target after it is not read as a config.
    return [*options, "--snakefile", str(ROOT / "Snakefile"), *others]


def _config_named(word: str) -> str | None:
    """The config file that a first argument names, or None if it is a target."""
    if word in _PRESETS:
        return str(_PRESETS[word])
    if word.endswith((".yaml", ".yml")):
        if not Path(word).is_file():
            raise InputError(f"{word}: no such file")
        return word
    if word == "all" or "/" in word:
        return None
    raise InputError(f"There is no preset {word!r}. The presets are {', '.join(_PRESETS)}.")
