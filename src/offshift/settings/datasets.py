"""The kinds of dataset that any world can give. `config.yaml` explains each."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from offshift.settings.base import Count, Fraction, Positive, Settings

Played = Literal["random", "medium", "expert", "noisy", "replay"]
# Playing and weighting a log takes about 200 bytes a row.
MOST_ROWS = 10_000_000
Rows = Annotated[Count, Field(le=MOST_ROWS)]


class Collection(Settings):
    """A dataset of play. `epsilon` is noise for `noisy`, and for a mixture's `noisy` part."""

    kind: Literal["random", "medium", "expert", "noisy", "replay", "mixed"]
    rows: Rows | None = None
    epsilon: Fraction | None = None
    shares: Annotated[dict[Played, Positive], Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.shares and self.kind != "mixed":
            raise ValueError(f"shares go with the kind mixed, not {self.kind}")
        if self.epsilon is not None and "noisy" not in self.parts:
            raise ValueError(f"epsilon goes with noisy play, not {self.kind}")
        return self

    @property
    def parts(self) -> dict[Played, float]:
        """Each kind's share of the rows. The default mixture is Schweighofer et al.'s."""
        if self.kind != "mixed":
            return {self.kind: 1.0}
        shares: dict[Played, float] = self.shares or {"random": 0.8, "expert": 0.2}
        return {kind: share / sum(shares.values()) for kind, share in shares.items()}
