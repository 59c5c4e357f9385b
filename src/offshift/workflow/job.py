"""What a rule hands to its script."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any


@dataclass(frozen=True)
class Job:
    """`input`, `output` and `wildcards` have the rule's names. A list of files stays a list."""

    input: SimpleNamespace
    output: SimpleNamespace
    wildcards: SimpleNamespace
    settings: dict[str, Any]
