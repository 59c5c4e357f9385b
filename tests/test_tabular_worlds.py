"""Models from Gymnasium, from tables and from npz files, and their settings."""

import numpy as np
import pytest
from pydantic import ValidationError

import offshift
from offshift.errors import InputError
from offshift.files import save_arrays
from offshift.readers.environments import evaluation_task, read_world
from offshift.settings.ope import Environment
from offshift.worlds.evaluation_task import load_task
from offshift.worlds.world_file import world_arrays

# From "a", "go" reaches "b" or stays, evenly. From "b" it pays 4 or 8, evenly, and ends.
# V(b) = 6, and at gamma 0.5, V(a) = 0.25 V(a) + 0.25 * 6 = 2.
TABLE = """state,action,next_state,probability,reward
a,go,b,0.5,0
a,go,a,0.5,0
a,wait,a,1,0
b,go,end,0.5,4
b,go,end,0.5,8
b,wait,b,1,0
b,wait,a,0,99
"""


def table_world(tmp_path, text=TABLE, **settings):
    (tmp_path / "model.csv").write_text(text)
    defaults = {"gamma": 0.5, "start_states": ["a"], "terminal_states": ["end"]}
    return evaluation_task(Environment(file=str(tmp_path / "model.csv"), **defaults | settings))


def npz_world(tmp_path, changes=None, **settings):
    """Action 0 stays in state 0 for 1. Action 1 pays 3 and moves to state 1, which absorbs."""
    arrays = {
        "transitions": [[[1, 0], [0, 1]], [[0, 1], [0, 1]]],
        "rewards": [[1, 3], [0, 0]],
        "start": [1, 0],
        "policy": [[0.5, 0.5], [0, 0]],
    } | (changes or {})
    np.savez(tmp_path / "model.npz", **{k: v for k, v in arrays.items() if v is not None})
    return evaluation_task(
        Environment(file=str(tmp_path / "model.npz"), **{"gamma": 0.5} | settings)
    )


def test_a_table_with_words_repeats_and_an_impossible_row(tmp_path):
    assert table_world(tmp_path).truth == pytest.approx(2)
    assert table_world(tmp_path, gamma=1).truth == pytest.approx(6)
    # With restarts V(b) = 6 + V(a) / 2, so 3 V(a) = 6 + V(a) / 2.
    assert table_world(tmp_path, restarts=True).truth == pytest.approx(2.4)


def test_a_table_with_craam_names_and_a_terminated_column(tmp_path):
    text = "idstatefrom,idaction,idstateto,probability,reward,terminated\n7,0,9,1,5,1\n"
    assert table_world(tmp_path, text, start_states=[7], terminal_states=[]).truth == 5


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        (TABLE, {"start_states": []}, "does not say where play starts"),
        (TABLE, {"start_states": ["z"]}, "start_states names 'z'"),
        (TABLE, {"terminal_states": []}, "row 5.*'end' has no rows of its own"),
        (TABLE.replace("a,go,a,0.5", "a,go,a,0.4"), {}, "state a, action go: .* sum to 0.9"),
        (TABLE.replace("a,wait,a,1,0\n", ""), {}, "state a, action wait: .* sum to 0"),
        (TABLE.replace("a,wait,a,1", "a,wait,a,-1"), {}, "row 4.*between 0 and 1"),
        (TABLE.replace("a,wait,a,1", "a,,a,1"), {}, "row 4.*not a label"),
        (TABLE.replace("a,wait,a,1,0", "a,wait,a,1,1"), {"gamma": 1}, "go on for ever"),
    ],
)
def test_a_bad_table_is_refused_by_name(tmp_path, text, settings, message):
    with pytest.raises(InputError, match=f"model.csv.*{message}"):
        table_world(tmp_path, text, **settings)


def test_arrays_with_an_absorbing_state_and_their_own_policy(tmp_path):
    assert npz_world(tmp_path).truth == pytest.approx(3)
    # V = (1 + V) / 2 + 3 / 2.
    assert npz_world(tmp_path, target="file", gamma=1).truth == pytest.approx(4)
    assert npz_world(tmp_path, {"start": None}, start_states=[1]).truth == 0


def test_arrays_under_the_names_of_icu_sepsis(tmp_path):
    # State 0 leads to survival (1) or death (2), and both lead on to the sink (3).
    moves = np.zeros((4, 1, 4))
    moves[0, 0, 1:3], moves[1:, 0, 3] = (0.8, 0.2), 1
    rewards = np.zeros((4, 1, 4))
    rewards[:, :, 1] = 1
    arrays = dict.fromkeys(["transitions", "rewards", "start", "policy"])
    arrays |= {"tx_mat": moves, "r_mat": rewards, "d_0": [1, 0, 0, 0]}
    arrays |= {"expert_policy": [[1], [0], [0], [0]]}
    world = npz_world(tmp_path, arrays, gamma=1, target="file", terminal_states=[1, 2, 3])
    assert world.truth == pytest.approx(0.8)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rewards": None}, "no array is named rewards"),
        ({"rewards": [1, 2]}, "rewards must be"),
        ({"rewards": [[np.nan, 0], [0, 0]]}, "state 0, action 0: a reward is not"),
        ({"transitions": [[1, 0], [0, 1]]}, "transitions must be"),
        ({"start": [1, 1]}, "start distribution"),
        ({"start": np.array([{}, {}])}, "not a readable npz file"),
        ({"policy": [[0, 0], [1, 0]]}, "policy, state 0"),
    ],
)
def test_bad_arrays_are_refused_by_name(tmp_path, changes, message):
    with pytest.raises(InputError, match=f"model.npz.*{message}"):
        npz_world(tmp_path, changes, target="file")


def test_a_users_own_environment_is_named_by_its_module(tmp_path, monkeypatch):
    (tmp_path / "my_coin.py").write_text(
        "import gymnasium as gym\n"
        "class Coin(gym.Env):\n"
        "    observation_space = action_space = gym.spaces.Discrete(1)\n"
        "    initial_state_distrib = [1.0]\n"
        "    def __init__(self, prize):\n"
        "        self.P = {0: {0: [(0.25, 0, prize, True), (0.75, 0, 0, True)]}}\n"
        "gym.register('Coin-v0', Coin)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    world = evaluation_task(Environment(gymnasium="my_coin:Coin-v0", kwargs={"prize": 8}, gamma=1))
    assert world.truth == 2


@pytest.mark.parametrize(
    ("env_id", "kwargs", "message"),
    [
        ("Taxi-v4", {"fickle_passenger": True}, "no exact model.*fickle_passenger"),
        ("CartPole-v1", {}, "no exact model"),
        ("Nowhere-v0", {}, "cannot make Nowhere-v0"),
        ("FrozenLake-v1", {"map_name": "9x9"}, "cannot make FrozenLake-v1"),
        ("FrozenLake-v1", {"slipery": True}, "slipery"),
    ],
)
def test_an_environment_without_a_true_model_is_refused(env_id, kwargs, message):
    with pytest.raises(InputError, match=message):
        evaluation_task(Environment(gymnasium=env_id, kwargs=kwargs, gamma=0.9))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "either gymnasium or file"),
        ({"gymnasium": "Taxi-v4", "restarts": True}, "never ends"),
        ({"gymnasium": "Taxi-v4", "start_states": [0]}, "go with file"),
        ({"file": "model.csv", "target": "file"}, "needs an npz"),
    ],
)
def test_settings_that_do_not_fit_together(settings, message):
    with pytest.raises(ValidationError, match=message):
        Environment(gamma=1, **settings)


def test_a_world_survives_its_file(tmp_path):
    environment = Environment(gymnasium="FrozenLake-v1", gamma=0.5, restarts=True)
    world = evaluation_task(environment)
    arrays = world_arrays(read_world(environment)) | world.to_arrays()
    save_arrays(tmp_path / "world.npz", arrays, settings={})
    loaded = load_task(tmp_path / "world.npz")
    assert (loaded.gamma, loaded.truth, loaded.mdp.restarts) == (0.5, world.truth, True)
    np.testing.assert_array_equal(loaded.mdp.probability, world.mdp.probability)


def test_a_world_drawn_afresh_each_time_is_refused():
    with pytest.raises(InputError, match="a different world each time"):
        offshift.make_world("FrozenLake-v1", kwargs={"map_name": None})

    assert offshift.make_world(
        "FrozenLake-v1", kwargs={"map_name": None, "desc": ["SF", "HG"]}
    ).mdp.shape == (4, 4)
