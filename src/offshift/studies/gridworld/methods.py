"""The three kinds of exact score in `gridworld.csv`, told apart whatever their names."""

import pandas as pd

from offshift.display.tables import select


def references(scores: pd.DataFrame) -> pd.DataFrame:
    """The optimal policy and the teacher."""
    return select(scores[scores["dataset"].isna()], env="custom")


def value_models(scores: pd.DataFrame) -> pd.DataFrame:
    return select(scores.dropna(subset="target"), env="custom")


def learners(scores: pd.DataFrame) -> pd.DataFrame:
    return select(scores[scores["dataset"].notna() & scores["target"].isna()], env="custom")
