"""Stable-Baselines3's DQN, on array environments where there are any, so that steps are cheap."""

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from race import CHECK_EVERY, DOORKEY_GAMMA, EXPLORING_SHARE, REPLAY, doorkey_file, race
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnv
from task import BOARD, GAMMA, q_win_rate, serve, timed

from offshift.worlds.gridworld import is_live, rewards
from offshift.worlds.gridworld_features import Features


class ArrayEnv(VecEnv):
    def infos(self, over, ended, last_seen):
        infos = [{}] * self.num_envs
        for game, last in zip(over.tolist(), last_seen, strict=True):
            infos[game] = {"terminal_observation": last, "TimeLimit.truncated": not ended[game]}
        return infos

    def get_attr(self, *_, **__):
        return [None] * self.num_envs

    close = set_attr = env_method = env_is_wrapped = get_attr


class Boards(ArrayEnv):
    def __init__(self, count, features, max_moves, rng):
        self.features, self.max_moves, self.rng = features, max_moves, rng
        super().__init__(count, spaces.Box(0, 1, (features.width,)), spaces.Discrete(4))

    def observe(self, states):
        return self.features.observations(states)

    def reset(self):
        self.states = BOARD.random_starts(self.num_envs, self.rng)
        self.moves = np.zeros(self.num_envs, int)
        return self.observe(self.states)

    def step_async(self, actions):
        self.states = BOARD.move(self.states, actions)
        self.moves += 1

    def step_wait(self):
        paid, live = rewards(self.states).astype(np.float32), is_live(self.states)
        over = ~live | (self.moves >= self.max_moves)
        ended = np.flatnonzero(over)
        infos = self.infos(ended, ~live, self.observe(self.states[ended]))
        self.states[ended], self.moves[ended] = BOARD.random_starts(len(ended), self.rng), 0
        return self.observe(self.states), paid, over, infos


class Carts(ArrayEnv):
    """Observations are divided by their spread in random play, as ours are."""

    def __init__(self, count, rng):
        self.carts, self.rng = gymnasium.make_vec("CartPole-v1", count).unwrapped, rng
        super().__init__(count, spaces.Box(-np.inf, np.inf, (4,)), spaces.Discrete(2))
        self.carts.reset(seed=0)
        seen = [self.carts.step(rng.integers(2, size=count))[0] for _ in range(100)]
        self.spread = np.std(seen, axis=(0, 1))

    def reset(self):
        return self.carts.reset(seed=int(self.rng.integers(2**31)))[0] / self.spread

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        carts = self.carts
        seen, paid, ended, late, _ = carts.step(self.actions)
        over = np.flatnonzero(ended | late)
        infos = self.infos(over, ended, seen[over] / self.spread)
        # Gymnasium would restart them on the next step, and Stable-Baselines3 needs it now.
        carts.state[:, over] = self.rng.uniform(carts.low, carts.high, (4, len(over)))
        carts.steps[over], carts.prev_done[over] = 0, False
        return carts.state.T.astype(np.float32) / self.spread, paid, ended | late, infos


def _learn(env, chosen, seed, callback=None):
    """`chosen` has the keys of our teacher's settings."""
    games, per_step = env.num_envs, chosen["updates_per_step"]
    first, last = chosen["learning_rate"], chosen["final_learning_rate"]
    model = DQN(
        "MlpPolicy",
        env,
        learning_rate=lambda remaining: last + remaining * (first - last),
        buffer_size=chosen["replay"],
        learning_starts=0,
        batch_size=chosen["batch"],
        gamma=chosen["gamma"],
        train_freq=1,
        gradient_steps=per_step,
        target_update_interval=chosen["target_every"] // per_step * games,
        exploration_fraction=chosen.get("exploring_share", 1e-9),
        exploration_final_eps=chosen["epsilon"],
        policy_kwargs={"net_arch": list(chosen["hidden"]), "optimizer_kwargs": {"fused": True}},
        seed=seed,
        device="cpu",
    )
    steps = chosen["duration"] // per_step * games
    return timed(lambda: model.learn(steps, callback, log_interval=None))


@torch.no_grad()
def _q(model, seen):
    return model.q_net(torch.from_numpy(seen)).numpy()


def dqn(task):
    chosen = task.settings("dqn")
    features = Features(BOARD, chosen["features"])
    env = Boards(chosen["boards"], features, chosen["max_moves"], task.rng)
    seconds, model = _learn(env, chosen, task.seed)
    return seconds, q_win_rate(lambda states: _q(model, env.observe(states)))


def _racing(make_env, gamma):
    def learn(chosen, seed, check):
        env = make_env(chosen.games, np.random.default_rng(seed))

        def on_step(names, _):
            model, spread = names["self"], getattr(env, "spread", 1)
            if model.num_timesteps // chosen.games * chosen.updates_per_step % CHECK_EVERY == 0:
                check(lambda seen: _q(model, seen / spread).argmax(axis=1))
            return True

        shared = {"replay": REPLAY, "exploring_share": EXPLORING_SHARE, "final_learning_rate": 5e-5}
        _learn(env, chosen._asdict() | shared | {"gamma": gamma}, seed, on_step)

    return learn


def race_cartpole(task):
    return race(task, "cartpole", _racing(Carts, 0.99))


def race_board(task):
    features = Features(BOARD, "offsets")
    return race(task, "board", _racing(lambda n, rng: Boards(n, features, 30, rng), GAMMA))


def race_doorkey(task):
    """The real task, paying 1 for success. It does not draw the view, which no policy here sees."""
    from offshift.worlds.world_file import load_world

    def make_env():
        env = world.make_env()
        env.unwrapped.gen_obs = dict
        return gymnasium.wrappers.TransformReward(env, lambda paid: float(paid > 0))

    world = load_world(doorkey_file(task))
    world.source.kwargs["disable_env_checker"] = True
    learn = _racing(lambda games, _: DummyVecEnv([make_env] * games), DOORKEY_GAMMA)
    return race(task, "doorkey", learn)


if __name__ == "__main__":
    serve(globals())
