"""CQL as a jitted JAX scan, and rejax's DQN."""

from functools import partial
from itertools import pairwise

import jax
import numpy as np
import optax
import task as shared
from jax import numpy as jnp
from race import CHECK_EVERY, EXPLORING_SHARE, REPLAY, race
from task import serve, timed


def _outputs(layers, inputs):
    (weight, bias), *rest = layers
    values = (weight[inputs].sum(1) if inputs.dtype == jnp.int32 else inputs @ weight) + bias
    for weight, bias in rest:
        values = jax.nn.relu(values) @ weight + bias
    return values


def _loss(layers, target, inputs, actions, rewards, discounts, next_inputs):
    q = _outputs(layers, inputs)
    taken = (q * actions).sum(1)
    wanted = rewards + discounts * _outputs(target, next_inputs).max(1)
    return ((taken - wanted) ** 2 + jax.nn.logsumexp(q, 1) - taken).mean()


def update(task, name):
    """The rows, the starting weights and every setting are ours. Compiling is not timed."""
    given, chosen = task.arrays(name), shared.UPDATES[name]
    columns = [jnp.array(given[name]) for name in shared.UPDATE_COLUMNS]
    shapes, updates = list(pairwise(given["sizes"].tolist())), chosen["updates"]
    parts = np.split(given["weights"], np.cumsum([(n + 1) * m for n, m in shapes])[:-1])
    first = [(p[:-m].reshape(n, m), p[-m:]) for p, (n, m) in zip(parts, shapes, strict=True)]
    rates = optax.linear_schedule(chosen["learning_rate"], chosen["final_learning_rate"], updates)
    adam = optax.adam(rates)

    def step(target, state, rows):
        layers, moments = state
        slopes = jax.grad(_loss)(layers, target, *(column[rows] for column in columns))
        changes, moments = adam.update(slopes, moments)
        return (optax.apply_updates(layers, changes), moments), None

    def iteration(state, rows):
        return jax.lax.scan(partial(step, state[0]), state, rows)

    def fit(layers, rows):
        return jax.lax.scan(iteration, (layers, adam.init(layers)), rows)[0][0]

    def draw():
        shape = updates // chosen["target_every"], chosen["target_every"], chosen["batch"]
        return task.rng.integers(len(columns[0]), size=shape, dtype=np.int32)

    compiled = jax.jit(fit).lower(first, draw()).compile()
    seconds, layers = timed(lambda: jax.block_until_ready(compiled(first, draw())))
    return seconds, shared.agreement(np.asarray(_outputs(layers, columns[0])), given["actions"])


update_board, update_small, update_wide = (partial(update, name=name) for name in shared.UPDATES)


def race_cartpole(task):
    from rejax import DQN
    from rejax.networks import DiscreteQNetwork, EpsilonGreedyPolicy

    def learn(chosen, seed, check):
        steps_per_update = chosen.games / chosen.updates_per_step
        dqn = DQN.create(
            env="CartPole-v1",
            polyak=0.0,
            num_envs=chosen.games,
            num_epochs=chosen.updates_per_step,
            batch_size=chosen.batch,
            buffer_size=REPLAY,
            fill_buffer=chosen.batch,
            learning_rate=optax.linear_schedule(chosen.learning_rate, 0, chosen.duration),
            target_update_freq=int(chosen.target_every * steps_per_update),
            total_timesteps=int(chosen.duration * steps_per_update),
            eps_end=chosen.epsilon,
            exploration_fraction=EXPLORING_SHARE,
            normalize_observations=True,
        )
        agent = EpsilonGreedyPolicy(DiscreteQNetwork)
        dqn = dqn.replace(
            agent=agent(hidden_layer_sizes=chosen.hidden, action_dim=2, activation=jax.nn.relu),
            # It would take the time limit for an ending.
            env_params=dqn.env_params.replace(max_steps_in_episode=10**9),
        )
        steps = CHECK_EVERY // chosen.updates_per_step
        advance = jax.jit(
            lambda state: jax.lax.fori_loop(0, steps, lambda _, s: dqn.train_iteration(s), state)
        )

        @jax.jit
        def greedy(state, seen):
            seen = dqn.normalize_obs(state.obs_rms_state, seen)
            return dqn.agent.apply(state.q_ts.params, seen).argmax(1)

        # Fixing the types here saves a second compilation, which weak ones would cause.
        state = jax.jit(dqn.init_state)(jax.random.PRNGKey(seed))
        state = jax.tree.map(np.asarray, state)
        for _ in range(chosen.duration // CHECK_EVERY):
            state = jax.block_until_ready(advance(state))
            check(lambda seen, state=state: np.asarray(greedy(state, seen)))

    return race(task, "cartpole", learn)


if __name__ == "__main__":
    serve(globals())
