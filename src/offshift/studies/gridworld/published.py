"""Figures printed in Tokayev and Park (2024). Win rates are percentages."""

# Table II, on the 4×4 custom board. Each pair is (q_current, bellman).
TABLE_II = {
    ("mlp", "uniform"): {"win_rate": (92.4, 88.3), "acr": (6.79, 6.01), "ael": (3.53, 2.88)},
    ("mlp", "non_uniform"): {"win_rate": (44.7, 75.5), "acr": (-4.86, 3.17), "ael": (9.1, 4.5)},
    ("poly", "uniform"): {"win_rate": (48.72, 66.02), "acr": (-4.12, 1.23), "ael": (8.15, 5.15)},
    ("poly", "non_uniform"): {
        "win_rate": (58.57, 64.67),
        "acr": (-1.908, 0.61),
        "ael": (6.33, 5.74),
    },
    ("linear", "uniform"): {"win_rate": (20.2, 19.3), "acr": (-9.27, -10.7), "ael": (10.4, 10.46)},
    ("linear", "non_uniform"): {
        "win_rate": (19.95, 19.4),
        "acr": (-10.1, -10.65),
        "ael": (10.36, 10.5),
    },
}

# Table III, by dataset, environment, size and model.
TABLE_III = {
    ("uniform", "custom", 4, "mlp"): (92.4, 88.3),
    ("uniform", "custom", 5, "mlp"): (85.6, 80.1),
    ("uniform", "custom", 6, "mlp"): (80.3, 77.5),
    ("uniform", "minigrid", 4, "mlp"): (92.3, 88.3),
    ("uniform", "minigrid", 5, "mlp"): (85.2, 80.7),
    ("uniform", "minigrid", 6, "mlp"): (80.4, 76.9),
    ("non_uniform", "custom", 4, "mlp"): (44.7, 75.5),
    ("non_uniform", "custom", 5, "mlp"): (40.6, 71.1),
    ("non_uniform", "custom", 6, "poly"): (41.3, 68.5),
    ("non_uniform", "minigrid", 4, "mlp"): (44.7, 75.4),
    ("non_uniform", "minigrid", 5, "mlp"): (40.5, 72.0),
    ("non_uniform", "minigrid", 6, "poly"): (41.1, 68.9),
}

# Table IV, by size: the offline models on q_current, and the DQN.
TABLE_IV = {
    4: {"uniform": 92.4, "non_uniform": 44.7, "dqn": 92.8},
    5: {"uniform": 85.6, "non_uniform": 40.6, "dqn": 87.0},
    6: {"uniform": 80.4, "non_uniform": 41.3, "dqn": 81.2},
}
