"""How a job is told which learner or estimator to call."""

from offshift.errors import naming
from offshift.settings.base import validated
from offshift.settings.methods import ESTIMATORS, LEARNERS, Method, place_of, trains_network
from offshift.settings.networks import LossWeights, Offline, OfflineQ
from offshift.workflow.fingerprint import module_digest
from offshift.workflow.plan import JobSettings


def learner_call(name: str, entry: OfflineQ | Method, training: Offline) -> JobSettings:
    """`training` goes only to a built-in network, and yields to the entry's own arguments."""
    if isinstance(entry, OfflineQ):
        weights = entry.model_dump(include=set(LossWeights.model_fields))
        entry = Method(function="cql", arguments=weights)
    with naming(f"learners.{name}"):
        call = _call(entry, LEARNERS)
    if not trains_network(entry.function):
        return call | {"training": {}}
    keys = set(Offline.model_fields)
    own = {key: value for key, value in call["arguments"].items() if key in keys}
    rest = {key: value for key, value in call["arguments"].items() if key not in keys}
    with naming(f"learners.{name}"):
        chosen = validated(Offline, training.model_dump(include=keys) | own, "The arguments")
    return call | {"arguments": rest, "training": chosen.model_dump()}


def estimator_call(name: str, entry: Method) -> JobSettings:
    with naming(f"estimators.{name}"):
        return _call(entry, ESTIMATORS)


def _call(method: Method, built_in: dict[str, str]) -> JobSettings:
    return {
        "function": method.function,
        "arguments": dict(sorted(method.arguments.items())),
        "function_code": module_digest(place_of(method.function, built_in)),
    }
