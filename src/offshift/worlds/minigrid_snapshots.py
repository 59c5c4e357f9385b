"""Save and restore a MiniGrid task, and notice whatever its grid does not show."""

import random
from collections.abc import Hashable
from typing import Any, NamedTuple, NoReturn

import numpy as np
from minigrid.core.world_object import Floor, Goal, Lava, Wall, WorldObj

from offshift.worlds.minigrid_symbols import symbol

_FIXED = (Wall, Floor, Goal, Lava, type(None))
# What a snapshot holds, what only draws the task, and its generator, which `luck` watches.
_KNOWN = {
    *("grid", "agent_pos", "agent_dir", "carrying", "step_count", "gen_obs", "spec"),
    *("observation_space", "action_space", "actions", "window", "clock", "render_size"),
    *("_np_random", "_np_random_seed"),
}
_PLAIN = (int, float, str, bool, type(None), bytes, np.generic)


class NotListable(Exception):
    """Its text completes "it is sampled, because…"."""


class Clock:
    """Stands in for `step_count`, and allows only the uses that MiniGrid itself makes of it.

    Those are counting, the time limit, and the reward's share of the time, which reads as 0.
    """

    def __init__(self, max_steps: int) -> None:
        self._max_steps, self.was_read = max_steps, False

    def __iadd__(self, steps: int) -> "Clock":  # type: ignore[misc]
        return self

    def __ge__(self, limit: object) -> bool:
        return False if limit == self._max_steps else self._refuse()

    def __truediv__(self, limit: object) -> float:
        self.was_read = True
        return 0.0 if limit == self._max_steps else self._refuse()

    def _refuse(self, *_: object) -> NoReturn:
        raise NotListable("its rules depend on the step count")

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __bool__ = __index__ = __hash__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = _refuse
    __mod__ = __floordiv__ = __rtruediv__ = __rpow__ = __float__ = _refuse


class Snapshot(NamedTuple):
    """Objects keep their identity, since a task may ask whether this very one is carried."""

    cells: list[Any]
    attributes: list[dict[str, Any]]
    position: tuple[int, int]
    direction: int
    carrying: Any


class Layout:
    """A task as one reset left it, with the objects in it that can change.

    Attributes:
        hidden: Everything else that the task holds, such as a target.
    """

    def __init__(self, task: Any) -> None:
        self._task = task
        self._named: list[WorldObj] = []
        self.hidden = self._other_attributes(self._named)
        things = [*task.grid.grid, task.carrying, *self._named]
        for thing in things:
            if thing is not None and thing.contains is not None:
                things.append(thing.contains)
        self._things = [thing for thing in things if type(thing) not in _FIXED]

    def save(self) -> Snapshot:
        task = self._task
        attributes = [dict(vars(thing)) for thing in self._things]
        position = int(task.agent_pos[0]), int(task.agent_pos[1])
        return Snapshot(list(task.grid.grid), attributes, position, task.agent_dir, task.carrying)

    def restore(self, snapshot: Snapshot) -> None:
        task = self._task
        task.grid.grid[:] = snapshot.cells
        for thing, attributes in zip(self._things, snapshot.attributes, strict=True):
            thing.__dict__ = dict(attributes)
        task.agent_pos, task.agent_dir, task.carrying = snapshot[2:]

    def unseen(self) -> Hashable:
        """What symbols leave out: the objects' own attributes, and which of two alike is which."""
        places = [self._task.carrying, *self._task.grid.grid]
        inner = sorted(
            repr((symbol(thing), _frozen(vars(thing) | {"cur_pos": 0, "init_pos": 0}, [], set())))
            for thing in self._things
        )
        named = [places.index(thing) if thing in places else -1 for thing in self._named]
        return tuple(inner), tuple(named)

    def check_nothing_hidden_changed(self) -> None:
        if self._other_attributes([]) != self.hidden:
            raise NotListable("it keeps part of its state outside the grid")

    def _other_attributes(self, named: list[WorldObj]) -> Hashable:
        others = {name: value for name, value in vars(self._task).items() if name not in _KNOWN}
        return _frozen(others, named, {id(self._task), id(self._task.grid)})


def luck(task: Any) -> tuple[Any, ...]:
    """The state of every generator that a step might draw from."""
    legacy: Any = np.random.get_state()  # noqa: NPY002
    return task.np_random.bit_generator.state, random.getstate(), legacy[1].tobytes(), legacy[2]


def _frozen(value: Any, named: list[WorldObj], entered: set[int]) -> Hashable:
    """A comparable copy. Objects of the grid are added to `named` instead."""
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, WorldObj):
        named.append(value)
        return type(value).__name__
    if isinstance(value, np.ndarray):
        return _frozen(value.tolist(), named, entered)
    if isinstance(value, np.random.Generator):
        return repr(value.bit_generator.state)
    if isinstance(value, np.random.RandomState):
        return _frozen(value.get_state(), named, entered)
    if isinstance(value, random.Random):
        return value.getstate()
    if isinstance(value, dict):
        value = value.values()
    elif hasattr(value, "__dict__") and not isinstance(value, type):
        if id(value) in entered:
            return None
        entered.add(id(value))
        value = vars(value).values()
    elif not hasattr(value, "__len__") or isinstance(value, type):
        return repr(value)
    return tuple([v if isinstance(v, _PLAIN) else _frozen(v, named, entered) for v in value])
