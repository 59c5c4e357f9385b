"""Train the online policy that datasets are collected from."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from offshift.learners.dqn import train_dqn
from offshift.learners.network_policy import NetworkPolicy, reward_scale
from offshift.parquet import join_blocks
from offshift.settings.networks import Online
from offshift.worlds.observers import scaled_to
from offshift.worlds.policy import History, Policy, RandomPolicy
from offshift.worlds.scoring import quick_value
from offshift.worlds.table_world import TableWorld
from offshift.worlds.world import World, play, playing

# Close together at first, where play changes fastest.
STAGES = (np.arange(1, 41) / 40) ** 2
# Steps of random play, in every game, from which observations and rewards get their scales.
_FIRST_LOOK = 100


def new_model(world: World, settings: Online, rng: np.random.Generator) -> NetworkPolicy:
    """An untrained network, with the scales of the observations and rewards of random play."""
    random = RandomPolicy(world.observer, world.n_actions)
    steps = play(world.games(settings.games, rng), playing(random, rng))
    seen = join_blocks(step.columns for step in islice(steps, _FIRST_LOOK))
    observer = scaled_to(world.observer, seen["state"])
    model = NetworkPolicy.untrained(observer, world.n_actions, settings, rng)
    model.reward_scale, model.gap_widening = reward_scale(seen["reward"]), settings.gap_widening
    return model


def teacher_stages(
    world: World, settings: Online, rng: np.random.Generator, checkpoints: Sequence[float]
) -> Iterator[NetworkPolicy]:
    """Run DQN, and yield its greedy policy as progress passes each checkpoint."""
    settings = settings.model_copy(update={"games": min(settings.games, world.most_games)})
    model = new_model(world, settings, rng)
    if isinstance(world, TableWorld):
        world = world.starting_anywhere(settings.exploring_starts)
    return (model.q_network() for _ in train_dqn(world, model, settings, rng, checkpoints))


def train_teacher(world: World, settings: Online, rng: np.random.Generator) -> NetworkPolicy:
    """DQN's best stage, with them all as its `history`. Ties go to the later."""
    stages = list(teacher_stages(world, settings, rng, STAGES.tolist()))
    # Every stage meets the same starts.
    seed = int(rng.integers(2**31))
    policies: list[Policy] = [RandomPolicy(world.observer, world.n_actions), *stages]
    floor, *values = (quick_value(world, p, np.random.default_rng(seed)) for p in policies)
    best = len(values) - 1 - int(np.argmax(values[::-1]))
    teacher = stages[best].q_network()
    teacher.history = History(
        stages=policies[1:],
        progress=STAGES,
        epsilons=np.array([settings.epsilon_at(progress) for progress in STAGES]),
        values=np.array(values),
        random_value=np.array(floor),
    )
    return teacher
