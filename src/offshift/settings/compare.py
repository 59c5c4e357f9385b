"""Settings of the `compare` study. `config.yaml` explains each."""

from typing import Annotated

from pydantic import Field

from offshift.settings.base import Count, Distinct, Fraction, Name, Settings
from offshift.settings.datasets import Rows
from offshift.settings.networks import Offline, Online

# What the `learner` column calls the policies that no learner made.
REFERENCES = ("optimal", "teacher", "random", "behavior")
Names = Annotated[Distinct[Name], Field(min_length=1)]


class Compare(Settings):
    envs: Names
    datasets: Names
    learners: Names
    estimators: Distinct[Name]
    rows: Rows
    episodes: Annotated[Count, Field(ge=2, le=1_000_000)]
    estimate_on: Names | None
    evaluation_rows: Rows | None
    teacher_stages: Distinct[Fraction]
    teacher: Online
    training: Offline
