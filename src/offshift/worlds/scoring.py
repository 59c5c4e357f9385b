"""A policy's true score: exact in a listed world, and otherwise from sampled episodes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import stdtrit

from offshift.errors import InputError
from offshift.mdp.chain import endless_states, reachable_states
from offshift.mdp.exact import policy_value
from offshift.mdp.model import Floats
from offshift.seeds import generator
from offshift.worlds.policy import Policy
from offshift.worlds.world import Block, Listed, World, play, playing

EPISODES = 200
_FEW_STATES = 100_000


@dataclass(frozen=True)
class Score:
    """What a policy really earns.

    Attributes:
        value: Its expected discounted return from the start.
        low: Lower end of the 95% interval, which is `value` if that is exact.
        high: Upper end.
        exact: Whether it comes from dynamic programming.
        task_return: The environment's own rewards, undiscounted, up to its time limit.
    """

    value: float
    low: float
    high: float
    exact: bool
    task_return: float


def score(
    world: World, policy: Policy, rng: np.random.Generator, episodes: int = EPISODES
) -> Score:
    """`rng` and `episodes` matter only in a sampled world."""
    if isinstance(world, Listed):
        totals = np.zeros(2)
        for block in world.blocks():
            table = policy.at(block.states)
            own_return = _return_in_time(block, table, world.max_steps)
            totals += _block_value(world, block, table), own_return
        value, own_return = totals.tolist()
        return Score(value, value, value, True, own_return)
    discounted, plain = _sample_returns(world, policy, episodes, rng)
    value = float(discounted.mean())
    margin = float(stdtrit(episodes - 1, 0.975) * discounted.std(ddof=1) / np.sqrt(episodes))
    return Score(value, value - margin, value + margin, False, float(plain.mean()))


def scoring_rng(seed: int) -> np.random.Generator:
    """Every policy that a seed scores meets the same first starts."""
    return generator(seed, "scoring")


def quick_value(
    world: World, policy: Policy, rng: np.random.Generator, episodes: int | None = None
) -> float:
    """The value, for ranking many policies: exact only where that is cheap."""
    if isinstance(world, Listed) and (world.observer.n_states or 0) <= _FEW_STATES:
        return sum(_block_value(world, block, policy.at(block.states)) for block in world.blocks())
    episodes = episodes or min(world.most_games, EPISODES)
    return float(_sample_returns(world, policy, episodes, rng)[0].mean())


def mixed_score(scores: Sequence[Score], shares: Floats) -> Score:
    """The score of drawing one of several policies for each episode."""
    value, low, _, own_return = np.array(
        [(s.value, s.low, s.high, s.task_return) for s in scores]
    ).T
    mean, margin = float(shares @ value), float(np.linalg.norm(shares * (value - low)))
    return Score(mean, mean - margin, mean + margin, scores[0].exact, float(shares @ own_return))


def _block_value(world: World, block: Block, table: Floats) -> float:
    mdp = block.mdp
    if world.gamma == 1 and (endless_states(mdp, table) & reachable_states(mdp, table)).any():
        return _return_in_time(block._replace(late_cost=None), table, world.max_steps)
    return policy_value(mdp, table, world.gamma)


def _return_in_time(block: Block, table: Floats, max_steps: int) -> float:
    """Follow the chance of being in each state, step by step."""
    mdp = block.mdp
    chance = table.ravel()[mdp.pair] * mdp.probability
    goes_on = np.flatnonzero(chance * ~mdp.terminated)
    places = mdp.next_state[goes_on], mdp.state[goes_on]
    moves = sparse.csr_array((chance[goes_on], places), shape=(mdp.n_states, mdp.n_states))
    late_cost = 0 * chance if block.late_cost is None else block.late_cost
    paid, lost = (np.bincount(mdp.state, chance * x, mdp.n_states) for x in (mdp.reward, late_cost))
    present, total = mdp.start, 0.0
    for step in range(1, max_steps + 1):
        total += float(present @ paid - step * (present @ lost))
        present = moves @ present
        if present.sum() < 1e-15:
            break
    return total


def _sample_returns(
    world: World, policy: Policy, episodes: int, rng: np.random.Generator
) -> Floats:
    """The first episodes to start: the first to finish would favour short ones."""
    if episodes < 2:
        raise InputError(f"episodes must be at least 2 to give an interval, not {episodes}.")
    returns, finished = np.zeros((2, episodes)), 0
    games = world.games(min(episodes, world.most_games), rng)
    for moved, row in play(games, playing(policy, rng), episodes):
        counted = (row["episode"] < episodes) & moved
        episode, reward = row["episode"][counted], row["reward"][counted]
        returns[0, episode] += world.gamma ** row["step"][counted] * reward
        returns[1, episode] += reward
        finished += int(np.count_nonzero((row["terminated"] | row["truncated"]) & counted))
        if finished == episodes:
            break
    if not np.isfinite(returns).all():
        raise InputError(f"{world.source.name} paid a reward that is not a finite number.")
    return returns
