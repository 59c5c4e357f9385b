"""Snakemake's message about a malformed config names neither the file nor the line."""

from pathlib import Path

import yaml

from offshift.errors import InputError


def check_yaml(path: str | Path) -> Path:
    """Return the path of a config that Snakemake will be able to load."""
    path = Path(path)
    try:
        # JSON is YAML, except that it may be indented with tabs.
        text = path.read_text(encoding="utf-8")
        content = yaml.safe_load(text.expandtabs() if path.suffix == ".json" else text)
    except yaml.MarkedYAMLError as error:
        assert error.problem_mark
        message = f"{path}, line {error.problem_mark.line + 1}: not valid YAML: {error.problem}"
        if error.context_mark and error.context_mark.line != error.problem_mark.line:
            message += f" ({error.context} from line {error.context_mark.line + 1})"
        raise InputError(message) from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if not isinstance(content, dict):
        raise InputError(f"{path}: should hold `key: value` lines")
    return path
