"""A learner and an estimator of your own, in plain PyTorch and NumPy."""

import numpy as np
import torch


def fit(data, *, rng, top=0.3, updates=1000):
    """Clone only the episodes with the best returns."""
    returns = np.bincount(data.episodes, data.rewards * data.gamma**data.steps)[data.episodes]
    kept = returns >= np.quantile(returns, 1 - top)
    observations = torch.tensor(data.observations[kept])
    actions = torch.tensor(data.actions[kept])

    network = torch.nn.Sequential(
        torch.nn.Linear(observations.shape[1], 64),
        torch.nn.ReLU(),
        torch.nn.Linear(64, data.n_actions),
    )
    optimizer = torch.optim.Adam(network.parameters(), lr=0.01)
    for _ in range(updates):
        rows = torch.from_numpy(rng.integers(len(actions), size=128))
        loss = torch.nn.functional.cross_entropy(network(observations[rows]), actions[rows])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    return lambda observations: network(torch.from_numpy(observations)).argmax(dim=1)


def estimate(data, policy, *, rng, cap=10):
    """Per-decision importance sampling, with no weight above `cap`."""
    ratios = policy(data.observations)[np.arange(len(data)), data.actions] / data.propensities
    episodes = np.split(ratios, np.flatnonzero(data.steps == 0)[1:])
    weights = np.concatenate([np.cumprod(episode).clip(max=cap) for episode in episodes])
    returns = np.bincount(data.episodes, weights * data.rewards * data.gamma**data.steps)
    margin = 1.96 * returns.std(ddof=1) / np.sqrt(len(returns))
    return returns.mean(), returns.mean() - margin, returns.mean() + margin
