"""offshift's side of each comparison. Each work returns its seconds and its quality."""

import json
import subprocess
import sys
from functools import partial

import numpy as np
import task as shared
from race import DOORKEY, DOORKEY_GAMMA, doorkey_file
from task import BOARD, GAMMA, Task, q_win_rate, serve, timed, value_win_rate

import offshift
from offshift.datasets.dataset import Dataset
from offshift.datasets.minari_export import export_minari
from offshift.datasets.rollouts import logging_player
from offshift.datasets.transitions import Transitions
from offshift.learners.offline_q import fit_cql
from offshift.learners.q_learning import q_learning as run_q_learning
from offshift.mdp.exact import optimal_policy
from offshift.parquet import read_parquet, take
from offshift.settings.networks import Dqn, Mlp, Offline, OfflineQ
from offshift.settings.warm_start import QLearning
from offshift.studies.gridworld.q_rows import states_of
from offshift.studies.gridworld.teacher import train_on_board
from offshift.studies.gridworld.value_mlp import fit_mlp
from offshift.worlds.gridworld_features import Features
from offshift.worlds.observers import Measured

_UNTRAINED = {"updates": 1, "learning_rate": 1e-30}


def gridworld(task):
    """Make the board's and the lake's inputs, with the default study's own settings."""
    made = task.folder / f"results/gridworld/4x4/seed{task.seed}/fast"
    transitions = made / "non_uniform.transitions.parquet"
    targets = made / "uniform/default.preprocessed.parquet"
    wanted = [str(path.relative_to(task.folder)) for path in (transitions, targets)]
    run = [sys.executable, "-m", "offshift", "run", "--directory", task.folder, "--cores", "1"]
    subprocess.run([*run, *wanted, "results/manifest.json"], check=True, capture_output=True)

    config = json.loads((task.folder / "results/manifest.json").read_text())["settings"]
    chosen = {"dqn": (Dqn, config["teachers"]["fast"]), "mlp": (Mlp, config["models"]["mlp"])}
    chosen |= {name: (OfflineQ, config["learners"][name]) for name in ("fqi", "cql")}
    settings = {
        name: {key: values[key] for key in model.model_fields}
        for name, (model, values) in chosen.items()
    }
    (task.folder / "settings.json").write_text(json.dumps(settings))
    np.savez(task.folder / "moves.npz", **read_parquet(transitions))
    rows = read_parquet(targets)
    rows = take(rows, ~np.isnan(rows["q_current"]))
    np.savez(task.folder / "uniform.npz", states=states_of(rows), values=rows["q_current"])

    lake, target = _lake()
    onward = np.zeros((lake.n_states * lake.n_actions, lake.n_states))
    np.add.at(onward, (lake.pair, lake.next_state), lake.probability * ~lake.terminated)
    np.savez(
        task.folder / "lake.npz",
        onward=onward.reshape(*lake.shape, -1),
        paid=lake.expect(lake.reward),
        target=target.argmax(axis=1),
    )


def dqn(task):
    settings = Dqn(**task.settings("dqn"))
    seconds, (model, _) = timed(lambda: train_on_board(BOARD, settings, task.rng))
    return seconds, q_win_rate(model.q_values)


def offline(task, name):
    settings = task.settings(name)
    features = Features(BOARD, settings.pop("features"))
    data = Dataset(Transitions(**task.arrays("moves")), features, 4, GAMMA)
    del settings["max_rows"]
    seconds, model = timed(lambda: fit_cql(data, rng=task.rng, **settings))
    return seconds, q_win_rate(model.q_values)


fqi, cql = partial(offline, name="fqi"), partial(offline, name="cql")


def cartpole(task):
    """One teacher's replay dataset for every seed. The peer reads it through Minari."""
    common = task.folder.parent
    if not (common / "cartpole.parquet").exists():
        world = offshift.make_world("CartPole-v1")
        data = offshift.collect(world, offshift.train_teacher(world, seed=1), "replay", seed=1)
        data.save(common / "cartpole.parquet")
        export_minari(data, common / "cartpole-v0")
        (common / "training.json").write_text(Offline().model_dump_json())


def on_cartpole(task, name):
    data = offshift.load_dataset(task.folder.parent / "cartpole.parquet")
    # d3rlpy's penalty of 1 stands beside half the squared error, so it is our 2.
    arguments = {"imitation_weight": 2} if name == "cql" else {}
    seconds, policy = timed(lambda: offshift.fit(data, name, seed=task.seed, **arguments))
    return seconds, shared.cartpole_steps(lambda seen: policy(seen).argmax(axis=1))


cartpole_bc, cartpole_fqi, cartpole_bcq, cartpole_cql = (
    partial(on_cartpole, name=name) for name in ("bc", "fqi", "bcq", "cql")
)


def updates(task):
    """Spell out each update's rows and first weights for the peer."""
    gridworld(task)
    cartpole(task)
    for name, chosen in shared.UPDATES.items():
        data = _update_data(task, name)
        model = fit_cql(data, rng=Task(task.folder, task.seed).rng, **chosen | _UNTRAINED)
        log = data.transitions
        columns = (
            model.inputs(log.state),
            np.eye(data.n_actions)[log.action],
            log.reward * model.reward_scale,
            data.gamma * ~log.terminated,
            model.inputs(log.next_state),
        )
        named = dict(zip(shared.UPDATE_COLUMNS, columns, strict=True))
        network = {"sizes": model.network.sizes, "weights": model.network.weights}
        np.savez(task.folder / f"{name}.npz", **named, **network)


def _update_data(task, name):
    if name == "update_board":
        return Dataset(Transitions(**task.arrays("moves")), Features(BOARD, "offsets"), 4, GAMMA)
    return offshift.load_dataset(task.folder.parent / "cartpole.parquet")


def update(task, name):
    data, chosen, given = _update_data(task, name), shared.UPDATES[name], task.arrays(name)
    seconds, model = timed(lambda: fit_cql(data, rng=task.rng, gap_widening=0, **chosen))
    return seconds, shared.agreement(model.network(given["inputs"]), given["actions"])


update_board, update_small, update_wide = (partial(update, name=name) for name in shared.UPDATES)


def doorkey(task):
    """The listed task, by which both sides are scored."""
    offshift.make_world(DOORKEY, DOORKEY_GAMMA, cache=doorkey_file(task))


def cartpole_logs(task):
    """A log of the seed's own, and others on which the peer is tuned."""
    world = offshift.make_world("CartPole-v1", max_steps=1000)
    logged, target = (
        partial(shared.leaning, epsilon=epsilon)
        for epsilon in (shared.LOGGED_EPSILON, shared.TARGET_EPSILON)
    )
    truth = offshift.evaluate(world, target, episodes=20_000).value
    seeds = {f"tuning{number}": 101 + number for number in range(shared.TUNING_LOGS)}
    for name, seed in (seeds | {"log": task.seed}).items():
        data = offshift.collect(world, logged, rows=shared.LOG_ROWS, seed=seed)
        np.savez(task.folder / f"{name}.npz", truth=truth, **data.transitions.columns())


def estimate(task):
    # Imports are not timed.
    import offshift.estimators.measured

    log, target = task.arrays("log"), partial(shared.leaning, epsilon=shared.TARGET_EPSILON)
    truth = log.pop("truth")
    data = Dataset(Transitions(**log), Measured.unscaled(4), 2, 0.99)
    seconds, found = timed(lambda: offshift.estimate(data, target))
    return seconds, abs(found.value - truth)


def mlp(task):
    examples, settings = tuple(task.arrays("uniform").values()), Mlp(**task.settings("mlp"))
    seconds, predict = timed(lambda: fit_mlp(BOARD, examples, settings, task.rng))
    return seconds, value_win_rate(predict)


def logs(task):
    lake, target = _lake()

    def play():
        player = logging_player(lake, target, shared.EXPLORATION, alpha=0)
        return player.trajectories(shared.TRAJECTORIES, shared.STEPS, task.rng)

    seconds, log = timed(play)
    return seconds, log.reward.mean()


def q_learning(task):
    lake, _ = _lake()
    settings = QLearning(**shared.Q_LEARNING, epsilon_decay=None, ties="random", checkpoints=1)
    zeros = np.zeros((1, shared.RUNS, *lake.shape))
    rates = np.array([shared.LEARNING_RATE]), np.array([shared.EPSILON])
    seconds, curves = timed(lambda: run_q_learning(lake, zeros, *rates, settings, task.rng))
    return seconds, curves.value[..., -1].mean()


def _lake():
    lake = offshift.make_world("FrozenLake-v1").mdp
    return lake, optimal_policy(lake, shared.LAKE_GAMMA)


if __name__ == "__main__":
    serve(globals())
