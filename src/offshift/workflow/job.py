"""What a rule hands to its script."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from offshift.seeds import generator


@dataclass(frozen=True)
class Job:
    """`input`, `output` and `wildcards` have the rule's names. A list of files stays a list."""

    input: SimpleNamespace
    output: SimpleNamespace
    wildcards: SimpleNamespace
    settings: dict[str, Any]
    script: str

    def rng(self, *wildcards: str) -> np.random.Generator:
        """The stream for this script, the `seed` wildcard and the other wildcards named.

        Jobs that differ only in wildcards left out share a stream, which pairs their results.
        """
        names = (getattr(self.wildcards, name) for name in wildcards)
        return self.stream(*names)

    def stream(self, *names: str) -> np.random.Generator:
        """The stream for this script, the `seed` wildcard and any names."""
        return generator(int(self.wildcards.seed), self.script, *names)
