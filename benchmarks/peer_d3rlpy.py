"""d3rlpy's offline DQN (fitted Q-iteration), and its discrete BC, BCQ and CQL."""

import json
from functools import partial

import d3rlpy
import numpy as np
import task as shared
from d3rlpy.dataset import Episode, create_infinite_replay_buffer
from d3rlpy.models import VectorEncoderFactory
from d3rlpy.optimizers import AdamWFactory, CosineAnnealingLRFactory
from d3rlpy.preprocessing import StandardObservationScaler
from load_in_d3rlpy import load
from task import BOARD, GAMMA, q_win_rate, serve, timed

from offshift.worlds.gridworld_features import Features


def episodes_of(log, observe):
    """An episode that was cut off gets its last state as one more row, so no move is lost."""
    episodes = []
    for rows in np.split(np.arange(len(log["state"])), np.flatnonzero(log["step"] == 0)[1:]):
        ended, states = bool(log["terminated"][rows[-1]]), log["state"][rows]
        if not ended:
            states = np.concatenate([states, log["next_state"][rows[-1:]]])
            rows = np.append(rows, rows[-1])
        actions, paid = log["action"][rows, None].astype(int), log["reward"][rows, None]
        episodes.append(Episode(observe(states), actions, paid.astype(np.float32), ended))
    return create_infinite_replay_buffer(episodes)


def falling_adamw(updates, final_rate=0, weight_decay=0):
    schedule = CosineAnnealingLRFactory(T_max=updates, eta_min=final_rate)
    return AdamWFactory(weight_decay=weight_decay, lr_scheduler_factory=schedule)


def train(algorithm, dataset, updates):
    """Its bare update loop, without the logging of `fit`."""
    algorithm.build_with_dataset(dataset)

    def loop():
        for _ in range(updates):
            algorithm.update(dataset.sample_transition_batch(algorithm.batch_size))

    return timed(loop)[0]


def offline(task, name):
    d3rlpy.seed(task.seed)
    chosen = task.settings(name)
    features = Features(BOARD, chosen["features"])
    config = d3rlpy.algos.DQNConfig
    if name == "cql":
        # Its Huber loss is half the squared error near zero, so half the weight matches ours.
        config = partial(d3rlpy.algos.DiscreteCQLConfig, alpha=chosen["imitation_weight"] / 2)
    algorithm = config(
        batch_size=chosen["batch"],
        learning_rate=chosen["learning_rate"],
        optim_factory=falling_adamw(
            chosen["updates"], chosen["final_learning_rate"], chosen["weight_decay"]
        ),
        encoder_factory=VectorEncoderFactory(chosen["hidden"]),
        gamma=GAMMA,
        target_update_interval=chosen["target_every"],
    ).create()

    def observe(states):
        return features.observations(states)

    dataset = episodes_of(task.arrays("moves"), lambda codes: observe(BOARD.decode(codes)))
    seconds = train(algorithm, dataset, chosen["updates"])
    return seconds, q_win_rate(lambda states: np.eye(4)[algorithm.predict(observe(states))])


fqi, cql = partial(offline, name="fqi"), partial(offline, name="cql")


def on_cartpole(task, config):
    """Our network, batch, updates, schedule and scaled inputs, with its own losses."""
    d3rlpy.seed(task.seed)
    chosen = json.loads((task.folder.parent / "training.json").read_text())
    dataset = load(task.folder.parent / "cartpole-v0")
    assert dataset.transition_count == 20_000
    is_cloning = config is d3rlpy.algos.DiscreteBCConfig
    algorithm = config(
        batch_size=chosen["batch"],
        learning_rate=chosen["learning_rate"],
        optim_factory=falling_adamw(chosen["updates"], chosen["final_learning_rate"]),
        encoder_factory=VectorEncoderFactory(chosen["hidden"]),
        observation_scaler=StandardObservationScaler(),
        **{} if is_cloning else {"target_update_interval": chosen["target_every"]},
    ).create()
    algorithm.observation_scaler.fit_with_transition_picker(
        dataset.episodes, dataset.transition_picker
    )
    return train(algorithm, dataset, chosen["updates"]), shared.cartpole_steps(algorithm.predict)


cartpole_bc = partial(on_cartpole, config=d3rlpy.algos.DiscreteBCConfig)
cartpole_fqi = partial(on_cartpole, config=d3rlpy.algos.DQNConfig)
cartpole_bcq = partial(on_cartpole, config=d3rlpy.algos.DiscreteBCQConfig)
cartpole_cql = partial(on_cartpole, config=d3rlpy.algos.DiscreteCQLConfig)


if __name__ == "__main__":
    serve(globals())
