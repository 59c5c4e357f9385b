"""The choices that turn Q rows into regression targets. `config.yaml` explains each."""

from typing import Literal

from offshift.settings.base import Settings


class Recipe(Settings):
    visits: Literal["all", "last_greedy"]
    rows: Literal["reached", "logged_and_ends", "logged"]
    q_current: Literal["mean", "last"]
    bellman: Literal["own_q", "paper"]
