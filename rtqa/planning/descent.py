"""Minimising the estimated objective, and the rule for when to stop."""

from collections.abc import Callable
from functools import partial

from scipy.optimize import Bounds, OptimizeResult, minimize

from rtqa.arrays import Floats
from rtqa.errors import InputError
from rtqa.planning.objective import Objective
from rtqa.planning.problem import Problem

PATIENCE = 10  # iterations over which a gain is judged
MOST_ITERATIONS = 1000
_UNCOVERED = 0.05


def descend(
    problem: Problem,
    objective: Objective,
    variables: Floats,
    correction: Floats,
    *,
    least_gain: float,
    watch: Callable[[Floats, float], None],
) -> tuple[Floats, bool]:
    """L-BFGS-B until PATIENCE iterations lower the objective by less than a share of it.

    Gives the variables, and whether they met that rule.
    """
    d95_gy = objective.d95(problem.estimate_gy(variables, correction))
    if d95_gy < _UNCOVERED * problem.fraction_gy:
        raise InputError(
            "The starting beams miss much of the PTV. Check that they are for this case."
        )
    variables = problem.scaled(variables, problem.fraction_gy / d95_gy).clip(*problem.bounds)
    values: list[float] = []

    def judge(intermediate_result: OptimizeResult) -> None:
        values.append(float(intermediate_result.fun))
        watch(intermediate_result.x, values[-1])
        if len(values) > PATIENCE and values[-1] > (1 - least_gain) * values[-1 - PATIENCE]:
            raise StopIteration

    result = minimize(
        partial(problem.evaluate, objective=objective, correction=correction),
        variables,
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(*problem.bounds),
        callback=judge,
        options={"maxiter": MOST_ITERATIONS, "ftol": 0, "gtol": 0, "maxcor": 10},
    )
    return result.x, len(values) < MOST_ITERATIONS
