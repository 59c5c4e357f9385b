"""Build the world that an entry of the config's `environments` describes."""

from dataclasses import replace

from offshift.errors import InputError
from offshift.mdp.exact import optimal_policy, policy_value
from offshift.mdp.model import TabularMDP
from offshift.settings.ope import Environment
from offshift.worlds.mdp_arrays import npz_mdp, npz_policy
from offshift.worlds.tabular import World


def build_world(environment: Environment) -> World:
    """Read the model and solve it. An optimal target is that of one episode, as in the thesis."""
    episodic, gamma = read_model(environment), environment.gamma
    mdp = replace(episodic, restarts=environment.restarts)
    given = npz_policy(str(environment.file), mdp) if environment.target == "file" else None
    try:
        target = optimal_policy(episodic, gamma) if given is None else given
        return World(mdp, target, gamma, policy_value(mdp, target, gamma))
    except InputError as error:
        raise InputError(f"{environment.gymnasium or environment.file}: {error}") from error


def read_model(environment: Environment) -> TabularMDP:
    # Gymnasium and pandas each take longer to import than this job takes to run.
    if environment.file is None:
        from offshift.worlds.toy_text import gymnasium_mdp

        return gymnasium_mdp(str(environment.gymnasium), environment.kwargs)
    start, terminal = environment.start_states, environment.terminal_states
    if environment.is_npz:
        return npz_mdp(environment.file, start_states=start, terminal_states=terminal)
    from offshift.readers.mdp_tables import table_mdp

    return table_mdp(environment.file, start_states=start, terminal_states=terminal)
