"""Everything that an assessment says, as plain data for the terminal, JSON and the page."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from offshift.assessment.analysis import Analysis, Appraisal
from offshift.assessment.comparisons import comparison, estimate_row
from offshift.assessment.findings import findings
from offshift.assessment.outputs import files_of
from offshift.files import Arrays, Row, stamp
from offshift.readers.policy_files import UserPolicy
from offshift.settings.logs import Question


def summarize(
    analysis: Analysis,
    question: Question,
    improvement: Arrays,
    targets: Mapping[str, UserPolicy],
    contest: Row | None,
) -> dict[str, Any]:
    log = analysis.log
    ours = analysis.appraise_ours(improvement)
    analysis.announce("valuing the behaviour")
    appraisals = {"behavior": analysis.behavior}
    for name, policy in targets.items():
        analysis.announce(f"valuing {name}")
        appraisals[name] = analysis.appraise(policy, improvement)
        if appraisals[name].is_improved:
            # It was named before the log chose it, and one policy must not get two verdicts.
            same = Appraisal(dict([next(iter(appraisals[name].valuations.items()))]), {})
            ours["improved"] = same.noting(f"It is the same policy as {name!r}.")
    appraisals |= ours
    main = {name: appraisal.main for name, appraisal in appraisals.items()}
    gains = {name: comparison(name, main[name], main["behavior"]) for name in [*targets, *ours]}
    # A value that cannot be trusted must not lead the ranking.
    ranking = sorted(
        targets, key=lambda name: (gains[name]["verdict"] == "withheld", -main[name].value)
    )
    lead = comparison(ranking[0], main[ranking[0]], main[ranking[1]]) if len(ranking) > 1 else None
    described = analysis.describe(improvement, targets[ranking[0]] if ranking else None)
    summary = {
        **stamp(question.model_dump(mode="json")),
        "files": files_of(question.learners),
        "log": log.name,
        "gamma": analysis.gamma,
        "transitions": int(log.rows.count.sum()) if log.rows.count is not None else len(log.rows),
        "episodes": int(analysis.units.episode_copies.sum()),
        "findings": [],
        "comparisons": [gains[name] for name in [*ranking, *ours]],
        "ranking": ranking,
        "lead": lead,
        "checks": [asdict(check) for check in analysis.checks],
        "estimates": [
            estimate_row(name, estimator, found)
            for name, appraisal in appraisals.items()
            for estimator, found in (appraisal.valuations | appraisal.cross_checks).items()
        ],
        "ratios": [{"policy": name, **a.ratios} for name, a in appraisals.items() if a.ratios],
        "learners": contest,
        **described,
        "assumptions": [
            *log.assumptions,
            *(note for policy in targets.values() for note in policy.assumptions),
            *described["assumptions"],
            *_range_note(analysis),
            "The behaviour is taken to have acted on nothing but the state and what its "
            "propensities show.",
        ],
    }
    return summary | {"findings": findings(log, summary, analysis.notes)}


def _range_note(analysis: Analysis) -> list[str]:
    if analysis.log.reward_range or analysis.log.return_range:
        return []
    reward = analysis.log.rows.reward
    lowest, highest = min(reward.min(), 0.0), max(reward.max(), 0.0)
    return [
        f"Rewards are taken to lie from {lowest:g} to {highest:g}: those seen, and 0. "
        "If others are possible, pass --reward-range."
    ]
