"""Gymnasium's ids of the two boards. Making one imports only its own module."""

ENV_IDS = {
    "custom": "offshift.worlds.gridworld_env:Gridworld-v0",
    "minigrid": "offshift.worlds.minigrid_env:MiniGridworld-v0",
}
