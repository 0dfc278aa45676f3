"""Predict a case's dose through rtqa's REST API. It needs only Python and import_case.py.

    export RTQA_TOKEN=$(rtqa token USER)
    python examples/predict_dose.py 12 --priority rectum=3 --dose predicted.dcm --pareto

It prints the predicted DVH figures, the goals to type into a planning system, and how the case's
own plan compares. Exit status: 0 done, 2 refused.
"""

import argparse
import os
import sys
import time
from pathlib import Path
from urllib.error import HTTPError

from import_case import Api


def predict(api: Api, case: int, **options: object) -> dict:
    job = api.wait(api.call("dose-predictions/", "POST", case=case, **options)["id"])
    if job["state"] != "succeeded":
        raise ValueError(job["error"] or "The prediction was cancelled.")
    prediction = api.call(f"dose-predictions/{job['result']['prediction']}/")
    if prediction["refusal"]:
        raise ValueError(prediction["refusal"])
    return prediction


def plan_at(api: Api, prediction: dict, priorities: dict[str, float]) -> dict:
    plan = api.call("predicted-plans/", "POST", prediction=prediction["id"], priorities=priorities)
    while not plan["is_ready"]:
        if plan["problem"]:
            raise ValueError(plan["problem"])
        time.sleep(0.1)
        plan = api.call(f"predicted-plans/{plan['id']}/")
    return plan


def show(prediction: dict, plan: dict) -> None:
    print(*plan["planning_goals"]["notes"], sep="\n")
    for dvh in plan["figures"]["structures"]:
        mean = "unknown" if dvh["mean_gy"] is None else f"{dvh['mean_gy']:.2f} Gy"
        print(f"{dvh['name']}: mean {mean}")
    for goal in plan["planning_goals"]["goals"]:
        print(f"Goal for {goal['structure']}: {goal['goal']}")
    if comparison := prediction["comparison"]:
        print(f"The case's plan: {comparison['verdict']}", *comparison["notes"], sep="\n")


def named(text: str) -> tuple[str, float]:
    name, value = text.split("=")
    return name, float(value)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("case", type=int, help="its id, from /api/v1/cases/")
    parser.add_argument("--url", default="http://127.0.0.1:8000")
    for option, form in (
        ("priority", "NAME=RATIO"),
        ("structure", "ROLE=NUMBER"),
        ("gy", "ROLE=GY"),
    ):
        parser.add_argument(f"--{option}", type=named, action="append", default=[], metavar=form)
    parser.add_argument("--dose", type=Path, help="where to save the RT Dose")
    parser.add_argument("--pareto", action="store_true", help="also print the Pareto surface")
    given = parser.parse_args()
    if not (token := os.environ.get("RTQA_TOKEN")):
        parser.error("set RTQA_TOKEN to the output of `rtqa token USER`")
    api, stated = (
        Api(given.url, token),
        {"structures": given.structure, "prescriptions_gy": given.gy},
    )
    try:
        prediction = predict(api, given.case, **{key: dict(each) for key, each in stated.items()})
        plan = plan_at(api, prediction, dict(given.priority))
        show(prediction, plan)
        if given.dose:
            given.dose.write_bytes(api.fetch(f"predicted-plans/{plan['id']}/dose/"))
        if given.pareto:
            for each in api.call(f"dose-predictions/{prediction['id']}/pareto/")["plans"]:
                print(
                    each["priorities"], {n: round(pct, 1) for n, pct in each["objectives"].items()}
                )
    except HTTPError as refusal:
        print(refusal.read().decode(), file=sys.stderr)
    except (OSError, ValueError) as problem:
        print(problem, file=sys.stderr)
    else:
        return 0
    return 2


if __name__ == "__main__":
    sys.exit(main())
