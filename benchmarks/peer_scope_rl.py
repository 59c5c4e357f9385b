"""SCOPE-RL's estimators, on the fitted Q evaluation that it takes from d3rlpy.

Three things are mended in its favour. The Q network sees no padding, the target's next action is
drawn and not its likeliest, and inputs are standardised.
"""

import math
from types import SimpleNamespace

import d3rlpy
import numpy as np
import task as shared
import torch
from peer_d3rlpy import episodes_of, falling_adamw, train
from task import serve, timed

np.bool8 = np.bool_  # Its Gym needs this.
from scope_rl.ope import discrete  # noqa: E402

# Updates, those between copies to the target network, the learning rate, and the batch.
CANDIDATES = [
    (1500, 3, 0.01, 256),
    (1500, 5, 0.003, 256),
    (2000, 4, 0.02, 128),
    (1000, 2, 0.01, 512),
]
CANDIDATES += [(2000, 2, 0.003, 128), (2000, 6, 0.01, 128)]
ESTIMATORS = (
    discrete.DirectMethod(),
    discrete.DoublyRobust(),
    discrete.SelfNormalizedDR(),
    discrete.SelfNormalizedPDIS(),
)


def _estimates(log, candidate):
    updates, target_every, learning_rate, batch = candidate
    centre, spread = log["state"].mean(0), log["state"].std(0)

    def draw(scaled):
        chances = shared.leaning(scaled.numpy() * spread + centre, shared.TARGET_EPSILON)
        return torch.from_numpy(np.random.random(len(scaled)) < chances[:, 1]).long()  # noqa: NPY002

    fqe = d3rlpy.ope.DiscreteFQE(
        SimpleNamespace(impl=SimpleNamespace(predict_best_action=draw)),
        d3rlpy.ope.FQEConfig(
            learning_rate=learning_rate,
            optim_factory=falling_adamw(updates),
            encoder_factory=d3rlpy.models.VectorEncoderFactory([64, 64]),
            batch_size=batch,
            target_update_interval=target_every,
        ),
    )
    train(fqe, episodes_of(log, lambda states: (states - centre) / spread), updates)
    scaled = (log["state"] - centre) / spread
    q = np.column_stack([fqe.predict_value(scaled, np.full(len(scaled), a)) for a in range(2)])
    steps = int(log["step"].max()) + 1

    def padded(column, filling):
        whole = np.full(((log["episode"][-1] + 1) * steps, *column.shape[1:]), filling)
        whole[log["episode"] * steps + log["step"]] = column
        return whole

    given = {
        "action": padded(log["action"], 0),
        "reward": padded(log["reward"], 0.0),
        "pscore": padded(log["behavior_prob"], 0.5),
        "evaluation_policy_action_dist": padded(
            shared.leaning(log["state"], shared.TARGET_EPSILON), 0.5
        ),
        "state_action_value_prediction": padded(q, 0.0),
    }
    return np.array([each.estimate_policy_value(steps, gamma=0.99, **given) for each in ESTIMATORS])


def estimate(task):
    """A candidate's number also names its estimator. Tuning picks the least error of them all."""
    d3rlpy.seed(task.seed)
    if task.candidate is not None:
        log, (candidate, estimator) = task.arrays("log"), divmod(task.candidate, len(ESTIMATORS))
        truth = log.pop("truth")
        seconds, found = timed(lambda: _estimates(log, CANDIDATES[candidate]))
        return seconds, abs(found[estimator] - truth)
    logs = [task.arrays(f"tuning{number}") for number in range(shared.TUNING_LOGS)]
    errors = [[abs(_estimates(log, each) - log["truth"]) for log in logs] for each in CANDIDATES]
    errors = np.nan_to_num(np.mean(errors, axis=1), nan=math.inf)
    return errors.argmin(), errors.min()


if __name__ == "__main__":
    serve(globals())
