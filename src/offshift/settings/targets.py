"""How the config names a policy to evaluate, or to start from."""

import re
from pathlib import PurePath
from typing import Annotated

from pydantic import AfterValidator

from offshift.settings.base import NAME_PATTERN

_MADE = rf"optimal|file|dqn|teacher(@(0(\.\d+)?|1))?|(?!teacher@)({NAME_PATTERN})@({NAME_PATTERN})"


def is_policy_file(target: str) -> bool:
    return target.lower().endswith(".npz")


def target_label(target: str) -> str:
    """What tables and folders call it."""
    if not is_policy_file(target):
        return target
    return re.sub(r"[^\w-]", "_", PurePath(target).name[:-4].removesuffix(".policy"), flags=re.A)


def _known(target: str) -> str:
    if not (is_policy_file(target) or re.fullmatch(_MADE, target)):
        raise ValueError(
            "should be optimal, teacher, teacher@SHARE, LEARNER@DATASET, dqn, or an npz file"
        )
    return target


Target = Annotated[str, AfterValidator(_known)]
