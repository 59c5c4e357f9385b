"""Load a folder of `offshift export` in d3rlpy, with every transition.

d3rlpy's own `get_minari` joins each episode's observations, of which Minari stores one more than
actions, and so pairs later actions with the wrong ones.
"""

from pathlib import Path

import numpy as np
from d3rlpy.constants import ActionSpace
from d3rlpy.dataset import Episode, InfiniteBuffer, ReplayBuffer
from minari import MinariDataset


def load(folder):
    dataset, episodes = MinariDataset(Path(folder, "data")), []
    for episode in dataset:
        ended, steps = bool(episode.terminations[-1]), len(episode.actions)
        # d3rlpy reads the last row of an episode that was cut off only as a next observation.
        rows = np.arange(steps + (not ended))
        moves = np.minimum(rows, steps - 1)
        actions, rewards = episode.actions[moves, None], episode.rewards[moves, None]
        episodes.append(Episode(episode.observations[rows], actions, np.float32(rewards), ended))
    size = int(dataset.action_space.n)
    return ReplayBuffer(
        InfiniteBuffer(), episodes=episodes, action_space=ActionSpace.DISCRETE, action_size=size
    )
