import numpy as np
import pytest
import torch
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from offshift.datasets.dataset import Dataset
from offshift.datasets.transitions import Transitions
from offshift.errors import InputError
from offshift.learners.losses import cross_entropy, expectile_error, highest, q_loss, td_targets
from offshift.learners.network import random_network
from offshift.learners.network_policy import NetworkPolicy
from offshift.learners.offline_q import fit_fqi
from offshift.learners.torch_network import TorchNetwork
from offshift.parquet import join_blocks, write_parquet
from offshift.settings.networks import Dqn, Mlp
from offshift.studies.gridworld.bridge import to_transitions
from offshift.studies.gridworld.polynomial import fit_polynomial
from offshift.studies.gridworld.q_rows import collect_uniform, q_of, state_columns, states_of
from offshift.studies.gridworld.regressors import fit_regressor
from offshift.studies.gridworld.teacher import log_q_rows, train_on_board
from offshift.studies.gridworld.value_mlp import fit_mlp
from offshift.studies.gridworld.value_models import fit_targets
from offshift.worlds.gridworld import Board, is_live, is_possible
from offshift.worlds.gridworld_exact import greedy_policy, optimal_q, score
from offshift.worlds.gridworld_features import Features

BOARD = Board(3)
EVERY = BOARD.decode(np.arange(BOARD.codes))
Q_STAR = optimal_q(BOARD, EVERY)
STARTS = is_possible(EVERY) & is_live(EVERY)
TRAINING = {
    "features": "offsets",
    "hidden": [64, 32],
    "device": "cpu",
    "batch": 128,
    "learning_rate": 0.01,
    "final_learning_rate": 1e-4,
    "weight_decay": 0,
}
DQN = Dqn(
    **TRAINING,
    env="custom",
    gamma=0.9,
    epsilon=0.1,
    max_moves=16,
    boards=64,
    replay=5000,
    target_every=25,
    updates_per_step=1,
    duration=2000,
    unit="updates",
)


def rng(seed=0):
    return np.random.default_rng(seed)


def gap_to_optimal(model):
    best = score(BOARD, Q_STAR.argmax(axis=1), 16)["win_rate"]
    return best - score(BOARD, greedy_policy(BOARD, model.q_values), 16)["win_rate"]


@pytest.fixture(scope="module")
def trained():
    return train_on_board(BOARD, DQN, rng())


@pytest.mark.parametrize("on_pytorch", [False, True])
@pytest.mark.parametrize("ones_a_row", [0, 3])
@pytest.mark.parametrize(("td", "imitation"), [(1, 0), (1, 0.7), (0, 1)])
def test_updates_equal_autograd_with_pytorchs_adam(on_pytorch, ones_a_row, td, imitation):
    torch.manual_seed(0)
    network = random_network((12, 8, 6, 4), rng())
    if on_pytorch:
        network = TorchNetwork(network.sizes, network.weights, "cpu")
    optimizer, untrained = network.optimizer(weight_decay=0.1 * imitation), network.copy()
    layers = [[torch.tensor(p, requires_grad=True) for p in layer] for layer in network.layers]
    adam = torch.optim.AdamW(
        [part for layer in layers for part in layer], lr=0.01, weight_decay=0.1 * imitation
    )

    for _ in range(20):
        ones, actions, targets = (
            torch.rand(32, 12).argsort()[:, :3],
            torch.randint(4, (32, 1)),
            torch.randn(32, 1),
        )
        q = dense = torch.nn.functional.one_hot(ones, 12).sum(1).float()
        for depth, (weight, bias) in enumerate(layers):
            q = (q.relu() if depth else q) @ weight + bias
        loss = td * torch.nn.functional.mse_loss(q.gather(1, actions), targets)
        loss += imitation * torch.nn.functional.cross_entropy(q, actions[:, 0])
        adam.zero_grad()
        loss.backward()
        adam.step()
        batch = ones.contiguous() if ones_a_row else dense, torch.eye(4)[actions[:, 0]], targets
        inputs, *columns = (column.numpy() for column in batch)
        np.testing.assert_allclose(network(inputs), q.detach(), atol=1e-4)
        optimizer.descend(q_loss, (inputs, *columns, td, imitation), 0.01)

    expected = torch.cat([part.detach().flatten() for layer in layers for part in layer])
    np.testing.assert_allclose(network.weights, expected, atol=1e-5)
    assert (untrained.weights == random_network(network.sizes, rng()).weights).all()


def test_a_network_refuses_a_position_that_it_lacks():
    network = random_network((3, 2), rng())

    assert network(np.array([[2]])).tolist() == [
        (network.weights[4:6] + network.weights[6:]).tolist()
    ]
    for position in (-1, 3):
        with pytest.raises(IndexError):
            network(np.array([[position]]))


def test_losses_over_shares_give_the_gradients_of_their_definitions():
    torch.manual_seed(0)
    q, logits, values = (torch.randn(32, n, requires_grad=True) for n in (4, 4, 1))
    weights, targets = torch.rand(32, 4), torch.randn(32, 4)
    shares = weights / weights.sum(1, keepdim=True)

    for by_action in (
        shares * ((q - targets) ** 2 + 0.7 * (q.logsumexp(1, keepdim=True) - q)),
        -weights * logits.log_softmax(1),
        # Kostrikov et al.'s equation 5, with u = target - value.
        shares * (0.8 - (targets < values).float()).abs() * (targets - values) ** 2,
    ):
        by_action.sum(1).mean().backward()

    for loss, outputs, columns, settings in (
        (q_loss, q, (shares, targets), (1, 0.7)),
        (cross_entropy, logits, (weights,), ()),
        (expectile_error, values, (shares, targets), (0.8,)),
    ):
        arrays = (tensor.numpy(force=True) for tensor in (outputs, *columns))
        np.testing.assert_allclose(loss(*arrays, *settings), outputs.grad, atol=1e-6)


def test_a_td_target_stops_at_the_end_of_a_game():
    ahead = highest(np.array([[8, 3], [-2, 8]], np.float32))
    rewards, discounts = np.array([[[-1], [10]], [[0.9], [0]]])

    assert td_targets(ahead, rewards, discounts).ravel().tolist() == pytest.approx([6.2, 10])


@pytest.mark.parametrize(("kind", "width"), [("cells", 4), ("planes", 36), ("offsets", 84)])
def test_features_tell_every_state_apart(kind, width):
    dense = Features(BOARD, kind).observations(EVERY)

    assert np.unique(dense, axis=0).shape == (BOARD.codes, width)


def test_offsets_stay_the_same_when_all_pieces_shift():
    here, there = Features(BOARD, "offsets").inputs(np.array([[0, 1, 3, 4], [4, 5, 7, 8]]))

    assert (here == there).tolist() == [False, True, True, True]


def test_dqn_learns_to_play_near_optimally(trained):
    model, curve = trained

    assert gap_to_optimal(model) < 0.02
    assert curve[-1]["updates"] == 2000
    assert curve[-1]["win_rate"] > curve[0]["win_rate"]


def test_training_in_minigrid_gives_the_same_teacher():
    changes = {"boards": 1, "batch": 16, "target_every": 0, "unit": "episodes", "duration": 40}
    (custom, curve), (minigrid, _) = (
        train_on_board(BOARD, DQN.model_copy(update=changes | {"env": env}), rng())
        for env in ("custom", "minigrid")
    )

    assert curve[-1]["episodes"] == 40
    assert np.array_equal(custom.network.weights, minigrid.network.weights)


def test_diverged_training_is_an_error():
    with pytest.raises(InputError, match="diverged"):
        train_on_board(BOARD, DQN.model_copy(update={"learning_rate": 1e30, "duration": 20}), rng())


@pytest.mark.parametrize("learn", [False, True])
def test_collection_logs_whole_episodes(trained, learn):
    teacher = NetworkPolicy.from_arrays(trained[0].to_arrays())

    log = log_q_rows(
        BOARD, teacher, DQN.model_copy(update={"epsilon": 0.3}), rng(), episodes=1000, learn=learn
    )

    moves = join_blocks(to_transitions(BOARD, [log]))
    goes_on = np.diff(log["episode"]) == 0
    assert np.unique(log["episode"]).tolist() == list(range(1000))
    np.testing.assert_array_equal(moves["next_state"][:-1][goes_on], moves["state"][1:][goes_on])
    assert set(moves["step"][moves["truncated"]]) == {15}
    assert log["explored"].mean() == pytest.approx(0.3, abs=0.03)
    assert (log["explored"] | (log["action"] == q_of(log).argmax(axis=0))).all()
    assert np.allclose(q_of(log).T, trained[0].q_values(states_of(log)), atol=1e-4) != learn


def test_fitted_q_iteration_recovers_the_optimal_values():
    rows = collect_uniform(BOARD, lambda states: np.zeros((len(states), 4)), None, rng())
    log = Transitions(**join_blocks(to_transitions(BOARD, rows)))
    data = Dataset(log, Features(BOARD, "offsets"), 4, 0.9)
    training = {"hidden": [128, 64], "batch": 256, "learning_rate": 0.01, "target_every": 50}

    assert (log.action.dtype, data.actions.dtype) == (np.int8, np.int64)
    model = fit_fqi(data, rng=rng(), updates=6000, largest_reward=10, gap_widening=0, **training)

    assert np.median(np.abs(model.q_values(EVERY) - Q_STAR)[STARTS]) < 0.2
    assert gap_to_optimal(model) < 0.03


@pytest.mark.parametrize("degree", [1, 4, 7])
def test_a_fit_in_blocks_equals_scikit_learn_on_all_rows(degree):
    board = Board(4)
    states, values = board.random_starts(6000, rng()), rng(1).normal(size=6000)
    whole = make_pipeline(StandardScaler(), PolynomialFeatures(degree), LinearRegression(tol=0))

    predict = fit_polynomial(
        board, zip(np.split(states, 6), np.split(values, 6), strict=True), degree
    )

    np.testing.assert_allclose(
        predict(states), whole.fit(states, values).predict(states), atol=1e-6
    )


def test_an_mlp_fits_the_optimal_values():
    states, values = EVERY[STARTS], Q_STAR.max(axis=1)[STARTS].astype(np.float32)

    predict = fit_mlp(BOARD, (states, values), Mlp(**TRAINING, updates=2000, max_rows=10**6), rng())

    assert np.mean((predict(states) - values) ** 2) < 0.05 * values.var()


def test_any_regressor_is_seeded_and_a_bad_one_is_named():
    examples, features = (EVERY[:500], rng().normal(size=500)), Features(BOARD, "planes")

    def fit(name, seed=0, **arguments):
        return fit_regressor(examples, features, name, arguments, rng(seed))(EVERY)

    forest = "sklearn.ensemble.RandomForestRegressor"
    assert (fit(forest, n_estimators=2) == fit(forest, n_estimators=2)).all()
    assert (fit(forest, n_estimators=2) != fit(forest, 1, n_estimators=2)).any()
    with pytest.raises(InputError, match=r"RandomForestRegressor.*trees"):
        fit(forest, trees=2)


def test_errors_count_only_the_rows_where_a_target_is_defined(tmp_path):
    columns = {"q_current": np.array([1, np.nan, 5]), "bellman": np.array([2.0, 2, 2])}
    write_parquet(tmp_path / "rows", [state_columns(EVERY[STARTS][:3]) | columns], settings={})

    _, errors = fit_targets(BOARD, tmp_path / "rows", lambda _: lambda s: np.full(len(s), 2), rng())

    # Errors of 1 and 3 about a mean of 3: squares sum to 10, against a spread of 8.
    found = [[row[name] for name in ("rows", "rmse", "r2")] for row in errors]
    assert found == [[2, pytest.approx(5**0.5), 1 - 10 / 8], [3, 0, None]]
