"""The search where a plan has yes-or-no choices: projects, lumps, least sizes or connectedness."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from netdesign.arrays import Flags, sum_by
from netdesign.capacity.candidates import Candidate, leaders
from netdesign.capacity.network import Network
from netdesign.capacity.schemes import Built, FixedSizes, SchemeJudge
from netdesign.model.choices import FREE, LinkChoices
from netdesign.search.effort import Effort
from netdesign.search.projects import Trial, best_of, prove_best, search_sets, sets_that_fit
from netdesign.search.set_moves import allowed_part

MOST_SETS = 20_000
PROOF_MOVES = 3.0  # ruling a set out takes about as long as scoring this many
MOST_PROOF_WORK = 120.0  # without a time limit
BEFORE_PROOF = 0.08  # of the span, for annealing: a good rival rules sets out sooner
STARTING_SHARE = 0.1  # of the span, at most, for scoring the sets to start from


@dataclass(frozen=True)
class Chosen:
    trials: list[Trial[Built]]  # the best first
    bound: float | None = None  # proved, on any plan's utility

    @property
    def candidates(self) -> list[Candidate]:
        return leaders([trial.state.candidate for trial in self.trials if trial.utility > -np.inf])


def proof_work(network: Network, choices: LinkChoices) -> float:
    """The work on each core to allow for trying every set, or 0 where that would take too long. It ends when done."""
    set_work = PROOF_MOVES * FixedSizes(network, choices).move_work
    sets = (
        sets_that_fit(choices.menu, int(min(MOST_SETS, MOST_PROOF_WORK / set_work))) if choices.all_or_nothing else None
    )
    return 0.0 if sets is None else len(sets) * set_work


def _unscored(chosen: Flags, plan: Candidate) -> Trial[Built]:
    return Trial(chosen, -np.inf, np.inf, Built(plan))


def _suggested_by(choices: LinkChoices, plan: Candidate) -> Flags:
    """A set that the menu allows, of the choices that a plan makes most use of."""
    inside, used = choices.switch != FREE, plan.level - choices.limits.floor
    need = np.maximum(choices.least - choices.limits.floor, 0.0)
    use, needed = (sum_by(choices.switch[inside], values[inside], len(choices.menu)) for values in (used, need))
    wanted = choices.taken_by(plan.level) & ((use >= 0.3 * needed) | choices.menu.forced)
    return allowed_part(choices.menu, wanted, use)


def choose(
    choices: LinkChoices,
    judge: SchemeJudge,
    least: Candidate,
    seeds: list[Candidate],
    effort: Effort,
    span: float,
    rng: np.random.Generator,
) -> Chosen:
    """`least` is the plan with only what must be built. `seeds` suggest sets, and may break the limits."""
    menu, end, effort.stage = choices.menu, effort.remaining - span, "choosing projects"
    starts = [_unscored(menu.forced, least), *(_unscored(_suggested_by(choices, seed), seed) for seed in seeds)]
    tasks = [partial(judge.score, start, start.chosen, -np.inf) for start in starts]
    scored = effort.run(tasks, min(STARTING_SHARE * span, effort.span_of(2 * len(tasks) * judge.move_work)))
    trials = [trial if menu.allows(trial.chosen) else _unscored(trial.chosen, least) for trial in scored]
    is_fixed = isinstance(judge, FixedSizes) and choices.all_or_nothing
    set_work = judge.move_work * (PROOF_MOVES if is_fixed else 1.0)
    sets = sets_that_fit(menu, int(min(MOST_SETS, 3 * effort.cores * span / effort.span_of(set_work))) + 1)
    if not sets:
        return Chosen(
            search_sets(menu, judge, trials, judge.move_work, effort, effort.remaining - end, rng, judge.annealing)
        )
    warming = min(BEFORE_PROOF * span, effort.span_of(len(sets) * judge.move_work / 10))
    rival = best_of(search_sets(menu, judge, trials, judge.move_work, effort, warming, rng, judge.annealing))
    effort.stage = "trying every set of projects"
    best, bound = prove_best(judge, sets, rival, effort, effort.remaining - end)
    return Chosen([best], bound if is_fixed and np.isfinite(bound) else None)
