"""The words that pages and figures show for the config's names."""

from collections.abc import Iterable

_PLAIN = {
    # Worlds
    "frozenlake": "FrozenLake",
    "frozenlake_restarting": "restarting FrozenLake",
    "frozenlake_still": "FrozenLake without slipping",
    "frozenlake8": "FrozenLake 8×8",
    "taxi": "Taxi",
    "cliff": "CliffWalking",
    "doorkey": "DoorKey",
    "lavagap": "LavaGap",
    "cartpole": "CartPole",
    "lunarlander": "LunarLander",
    "gridworld4": "the 4×4 Gridworld",
    "sepsis": "ICU-Sepsis",
    "minigrid": "MiniGrid",
    # Datasets, targets and value models
    "non_uniform": "non-uniform",
    "from_file": "imported",
    "q_current": "current Q",
    "bellman": "Bellman",
    "poly": "polynomial",
    "mlp": "MLP",
    # Learners
    "dqn": "DQN",
    "bc": "BC",
    "fqi": "FQI",
    "cql": "CQL",
    "bcq": "BCQ",
    "iql": "IQL",
    "safe_improvement": "safe improvement",
    "behavior": "behaviour",
    # Estimators
    "dice": "DICE",
    "dualdice": "DualDICE",
    "gendice": "GenDICE",
    "bestdice": "BestDICE",
    "neural_dice": "neural BestDICE",
    "neural_dualdice": "neural DualDICE",
    "neural_gendice": "neural GenDICE",
    "fqe": "FQE",
    "behavior_average": "the log's average",
    "target_average": "the target's own log",
    "per_decision_is": "per-decision IS",
    "weighted_is": "weighted IS",
    "doubly_robust": "doubly robust",
    # Starting tables
    "dice_shuffled": "shuffled DICE",
    "zeta": "correction ratios",
    "zeta_shuffled": "shuffled ratios",
    "published_shuffled": "shuffled published",
    # Starting networks
    "fresh": "a fresh network",
    "fresh_replay": "a fresh network with the log",
    "fitted_q": "the target's Q",
    "fitted_q_replay": "the target's Q with the log",
    "learner": "the learner's Q",
    "learner_replay": "the learner's Q with the log",
}


def plain(names: object) -> str:
    """A name in words, or several that are joined by commas. A user's own stays as written."""
    return ", ".join(_PLAIN.get(name, name) for name in str(names).split(", "))


def target_name(target: str) -> str:
    """A target policy in words."""
    name, _, part = target.partition("@")
    if name == "teacher":
        return f"the teacher at {float(part):.0%}" if part else "the teacher"
    return f"{plain(name)} from {plain(part)} data" if part else plain(name)


def board_name(size: object) -> str:
    return f"{size}×{size}"


def listed(parts: Iterable[str]) -> str:
    """As in a sentence: "a, b and c"."""
    *others, last = parts
    return f"{', '.join(others)} and {last}" if others else last
