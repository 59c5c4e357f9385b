import numpy as np
import pytest
from minari import MinariDataset
from tabular_cases import CUT, END, log_of

import offshift
from offshift.cli.main import main
from offshift.datasets import minari_export
from offshift.datasets.coverage import Coverage
from offshift.datasets.dataset import Dataset
from offshift.errors import InputError
from offshift.worlds.policy import History

LAKE = offshift.make_world("FrozenLake-v1")
BEST = offshift.solve(LAKE)
POLE = offshift.make_world("CartPole-v1", max_steps=30)
KINDS = ["uniform", "random", "medium", "expert", "noisy", "replay", "mixed"]


@pytest.fixture(scope="module")
def teacher():
    return offshift.train_teacher(LAKE, seed=1, duration=1200, hidden=[32], learning_rate=0.01)


def test_a_teacher_is_its_best_stage_and_survives_its_file(teacher, tmp_path):
    teacher.save(tmp_path / "teacher.npz")

    loaded = offshift.load_policy(tmp_path / "teacher.npz")

    values = [offshift.evaluate(LAKE, stage).value for stage in loaded.history.stages]
    np.testing.assert_allclose(values, teacher.history.values)
    assert offshift.evaluate(LAKE, loaded).value == max(values) > 0.9 * 0.542026


@pytest.mark.parametrize(("random_value", "stage"), [(0, 5), (-300, 5), (60, 6)])
def test_half_way_starts_at_the_better_of_random_and_untrained_play(random_value, stage):
    values = np.array([0, 0, 0, 0, 0, 45, 75, 100])

    assert History(list(range(8)), None, None, values, random_value).nearest(0.5) == stage


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_its_size_and_true_propensities(teacher, kind):
    data = offshift.collect(LAKE, teacher, kind, rows=20_001)
    log = data.transitions

    goes_on = ~(log.terminated | log.truncated)
    assert len(data) == 20_001 and not goes_on[-1]
    np.testing.assert_array_equal(np.diff(log.episode), ~goes_on[:-1])
    np.testing.assert_array_equal(log.next_state[goes_on], log.state[1:][goes_on[:-1]])
    # Where every action has a chance, E[1 / propensity] is the number of actions.
    inverse = 1 / log.behavior_prob[log.behavior_prob < 1]
    assert (len(inverse) == 0) == (kind in ("medium", "expert"))
    assert not len(inverse) or inverse.mean() == pytest.approx(4, rel=0.05)


def test_noisy_play_follows_the_policy_as_often_as_it_should():
    log = offshift.collect(LAKE, BEST, epsilon=0.4).transitions

    follows = log.action == BEST.table.argmax(axis=1)[log.state]

    assert follows.mean() == pytest.approx(0.7, abs=0.015)
    np.testing.assert_allclose(log.behavior_prob, np.where(follows, 0.7, 0.1))


def test_a_mixture_has_its_shares_of_rows():
    data = offshift.collect(LAKE, BEST, shares={"random": 1, "expert": 3}, rows=1000)

    assert [np.sum(data.propensities == p) for p in (0.25, 1)] == [250, 750]


def test_logged_episodes_are_not_biased_towards_short_ones():
    world = offshift.make_world("CartPole-v1")
    logs = [offshift.collect(world, rows=2500, seed=seed) for seed in range(8)]

    steps = sum(map(len, logs)) / sum(log.terminated.sum() for log in logs)

    random = offshift.evaluate(world, lambda seen: np.full((len(seen), 2), 0.5), episodes=4000)
    assert steps == pytest.approx(random.task_return, rel=0.06)


def test_uniform_data_shows_each_pair_equally_often():
    log = offshift.collect(LAKE, kind="uniform", rows=44 * 3 + 5).transitions

    counts = np.unique(log.state * 4 + log.action, return_counts=True)[1]

    # Four holes and the goal leave 11 states in which to act.
    assert sorted(counts) == [3] * 39 + [4] * 5


def test_uniform_gridworld_rows_follow_the_boards_rules():
    world = offshift.make_world("offshift.worlds.gridworld_env:Gridworld-v0", kwargs={"size": 5})
    board, log = world.board, offshift.collect(world, kind="uniform", rows=500).transitions

    reached = board.encode(board.move(board.decode(log.state), log.action))

    np.testing.assert_array_equal(log.next_state, reached)
    assert log.state.max() > 0.9 * board.codes


@pytest.mark.parametrize(
    ("world", "arguments", "message"),
    [
        (POLE, {"kind": "uniform"}, "no uniform dataset"),
        (LAKE, {"kind": "expert"}, "needs a policy"),
        (LAKE, {"policy": BEST, "kind": "replay"}, "train_teacher"),
        (LAKE, {"policy": BEST, "kind": "expert", "epsilon": 0.1}, "epsilon goes with noisy"),
        (LAKE, {"policy": BEST, "kind": "noisy", "shares": {"expert": 1}}, "shares go with"),
        (LAKE, {"rows": 10**8}, "rows"),
        (POLE, {"policy": BEST}, "4 actions, not 2"),
    ],
)
def test_a_dataset_that_cannot_be_collected_says_why(world, arguments, message):
    with pytest.raises(InputError, match=message):
        offshift.collect(world, **arguments)


def test_coverage_by_hand():
    def dataset(*pairs):
        log = log_of([*((state, action, 0, 0) for state, action in pairs), CUT])
        return Dataset(log, LAKE.observer, 4, 0.99)

    replay = dataset((0, 0), (0, 1), (1, 0), (1, 1), (2, 0), (2, 1))
    expert = dataset((0, 0), (0, 0), (0, 0), (4, 0))

    assert Coverage(LAKE, replay, expert)(dataset((0, 0), (0, 0), (0, 2), (4, 1))) == {
        "states": 2,
        "pairs": 3,
        "pair_share": 3 / 44,
        "relative_pairs": 3 / 6,
        "teacher_pairs_covered": 3 / 4,
    }


@pytest.mark.parametrize(("world", "kind"), [(LAKE, "uniform"), (LAKE, "random"), (POLE, "random")])
def test_a_dataset_survives_its_file_and_minari(world, kind, tmp_path):
    data = offshift.collect(world, kind=kind, rows=150)
    data.save(tmp_path / "data.parquet")

    assert main(["export", str(tmp_path / "data.parquet"), "--out", str(tmp_path / "a-v0")]) == 0

    np.testing.assert_equal(
        offshift.load_dataset(tmp_path / "data.parquet").columns(), data.columns()
    )
    episodes = list(MinariDataset(tmp_path / "a-v0/data"))
    for ours, theirs in (
        (data.observations, [e.observations[:-1] for e in episodes]),
        (data.next_observations, [e.observations[1:] for e in episodes]),
        (data.actions, [e.actions for e in episodes]),
        (data.rewards, [e.rewards for e in episodes]),
        (data.terminated, [e.terminations for e in episodes]),
        (data.truncated, [e.truncations for e in episodes]),
        (data.propensities, [e.infos["behavior_prob"] for e in episodes]),
    ):
        np.testing.assert_array_equal(ours, np.concatenate(theirs))


def test_assess_reads_the_frame_and_the_export_alike(tmp_path):
    data = offshift.collect(LAKE, BEST, epsilon=0.5, rows=400)
    minari_export.export_minari(data, tmp_path / "lake-v0", state_numbers=True)

    frame, folder = (
        offshift.assess(log, gamma=0.99) for log in (data.to_pandas(), tmp_path / "lake-v0")
    )

    ours = offshift.estimate(data, BEST, "behavior_average").value
    assert frame.estimates["value"][0] == pytest.approx(folder.estimates["value"][0])
    assert frame.estimates["value"][0] == pytest.approx(ours, abs=0.05)


def test_assess_does_not_take_uniform_rows_for_starts():
    frame = offshift.collect(LAKE, kind="uniform", rows=20_000).to_pandas()

    with pytest.raises(InputError, match="start states"):
        offshift.assess(frame.drop(columns="start_state"), gamma=0.99)
    found = offshift.assess(frame, gamma=0.99).estimates
    assert found["value"][0] == pytest.approx(0.012356, abs=0.004)


@pytest.mark.parametrize(
    ("out", "limit", "flags", "message"),
    [
        ("plain", None, [], "named as NAME-v0"),
        ("taken-v0", None, [], "already exists"),
        ("a-v0", None, ["--state-numbers"], "no state numbers"),
        ("a-v0", "MOST_EPISODES", [], "episodes; the limit is 1"),
        ("a-v0", "MOST_FLOATS", [], "floats; the limit is 1"),
    ],
)
def test_export_says_why_it_cannot(out, limit, flags, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken-v0").mkdir()
    offshift.collect(POLE, rows=100).save("data.parquet")
    if limit:
        monkeypatch.setattr(minari_export, limit, 1)

    assert main(["export", "data.parquet", "--out", out, *flags]) == 2

    assert message in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data.parquet", "taken-v0"]


def test_export_refuses_a_table_that_is_not_a_dataset(tmp_path, capsys):
    Dataset(log_of([(0, 0, 0, 0), END]), LAKE.observer, 4, 1).to_pandas().to_parquet(tmp_path / "t")

    assert main(["export", str(tmp_path / "t"), "--out", str(tmp_path / "a-v0")]) == 2
    assert "does not say what its states look like" in capsys.readouterr().err
