from dataclasses import replace

import pytest

from apps.beamdata.services.baselines import baseline_approve
from apps.beamdata.services.confirmation import check_start
from apps.beamdata.trends import trends_of
from tests.beamdata.samples import PDD, healthy


def test_a_trend_runs_by_measurement_date_with_the_baseline_marked(
    checked_set, physicist, machine, api_as
):
    checked_set(healthy(2022, harder_pct=1))
    baseline_approve(user=physicist, scan_set=checked_set(healthy(2020)))
    trend = api_as("viewer").get(f"/api/v1/scan-trends/?beam={machine.beams.get().pk}").json()
    assert (trend["count"], trend["results"][0]["setup"]) == (3, PDD)
    first, last = trend["results"][0]["points"]
    assert (first["measured_on"], first["is_baseline"]) == ("2020-05-20", True)
    assert not last["is_baseline"]
    ratio = last["parameters"]["pdd20_10"] / first["parameters"]["pdd20_10"]
    assert ratio == pytest.approx(1.01, abs=0.002)


def test_a_curve_checked_or_uploaded_twice_is_one_point(checked_set, planner, machine):
    check_start(user=planner, scan_set=checked_set())
    checked_set(healthy()[:1])
    assert [len(trend.points) for trend in trends_of(machine.beams.get())] == [1, 1, 1]


def test_a_scan_without_a_date_is_listed_but_not_drawn(checked_set, machine, client_as):
    checked_set([replace(healthy()[0], measured_on=None)])
    page = client_as("viewer").get(f"/beamdata/trends/?machine={machine.pk}")
    assert "No date" in page.text
    assert "data-chart" not in page.text


def test_the_page_draws_each_parameter_of_the_chosen_setup(checked_set, machine, client_as):
    checked_set()
    profile = trends_of(machine.beams.get())[1]
    page = client_as("viewer").get(f"/beamdata/trends/?setup={profile.key}")
    assert page.text.count("data-chart=") == 5
    assert "Penumbra (mm)" in page.text
