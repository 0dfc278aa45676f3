import math

import pytest
from django.core.exceptions import PermissionDenied

from apps.home.services import demo_remove, needing_attention
from apps.patients.evaluation import evaluate, figures
from apps.patients.models import Case, Protocol, StructureAlias
from apps.patients.services.analyses import one_fraction_set, prescription_set
from apps.patients.services.demo import demo_start
from apps.patients.services.protocols import (
    alias_save,
    protocol_choose,
    protocol_save,
    roles_confirm,
)
from apps.patients.services.reports import evaluation_report_create
from rtqa.errors import InputError
from tests.patients.cases import only, phantom_files
from tests.patients.samples import GOALS, edited, stored_files

ROLES = {"PTV": 2, "SpinalCord": 5, "Lung_L": 3}


def verdicts(case, protocol):
    return [str(r.verdict) for r in evaluate(Case.objects.get(pk=case.pk), protocol).results]


def goal_rows(goals):
    rows = {f"form-{n}-{k}": v for n, goal in enumerate(goals) for k, v in goal.items()}
    return rows | {"form-TOTAL_FORMS": len(goals), "form-INITIAL_FORMS": 0}


def test_the_phantoms_target_has_its_known_figures(case):
    ptv = case.dosed_summary()["dvhs"][1]
    assert ptv["volume_cc"] == pytest.approx(4 / 3 * math.pi * 3**3, rel=0.03)
    assert ptv["conformity"]["coverage_pct"] == pytest.approx(
        figures(case, "V60Gy")["structures"][1]["value_pct"]
    )
    asked = figures(case, "d95%")["structures"][1]
    assert asked["value"] == pytest.approx(ptv["d95_gy"], abs=1e-3)
    assert asked["value_pct"] == pytest.approx(ptv["d95_gy"] / 0.6, abs=1e-2)
    assert figures(case, "V50%")["structures"][1]["value_pct"] == 100


def test_nothing_is_judged_until_confirmed_and_then_it_is_remembered(
    case, protocol, planner, import_files
):
    assert verdicts(case, protocol) == ["not_checked"] * 3
    assert evaluate(case, protocol).suggested == {role: [n] for role, n in ROLES.items()}
    roles_confirm(user=planner, case=case, roles=ROLES, remember=["PTV", "SpinalCord"])
    assert verdicts(case, protocol) == ["pass", "fail", "pass"]
    other = import_files(only(phantom_files(id="SYNTHETIC-2"), "plan", "dose", "struct"))
    assert verdicts(other.cases.get(), protocol) == ["pass", "fail", "not_checked"]


def test_a_cases_own_choice_beats_an_alias_and_leaves_it_alone(case, protocol, planner):
    alias_save(user=planner, name="ptv", role="ptv")
    roles_confirm(user=planner, case=case, roles={"PTV": 4, "Lung_L": 2}, remember=["Lung_L"])
    assert [r.structure for r in evaluate(case, protocol).results] == ["Bone", None, "PTV"]
    assert StructureAlias.objects.get().role == "PTV"
    with pytest.raises(PermissionDenied):
        alias_save(user=planner, name="PTV", role="Heart")


def test_one_fraction_labelled_as_the_course_passes_no_goal(import_files, protocol, planner):
    def shrink(dose):
        dose.DoseGridScaling = f"{dose.DoseGridScaling / 20:.8g}"

    files = phantom_files() | {"dose.dcm": edited(phantom_files()["dose.dcm"], shrink)}
    case = roles_confirm(user=planner, case=import_files(files).cases.get(), roles=ROLES)
    assert verdicts(case, protocol) == ["not_checked"] * 3
    one_fraction_set(user=planner, case=case, holds_one_fraction=True)
    assert verdicts(case, protocol) == ["pass", "fail", "pass"]
    report = evaluation_report_create(user=planner, case=Case.objects.get())
    assert "the user says is one fraction" in report.document["facts"]["Dose"]


def test_a_prescription_far_from_the_dose_passes_no_goal(case, protocol, planner):
    roles_confirm(user=planner, case=case, roles=ROLES)
    prescription_set(user=planner, case=case, prescription_gy=200)
    assert verdicts(case, protocol) == ["not_checked"] * 3
    for wrong in (0, 6000, math.nan):
        with pytest.raises(InputError, match="in Gy"):
            prescription_set(user=planner, case=case, prescription_gy=wrong)


def test_a_structure_outside_the_dose_grid_is_flagged(import_files, client_as, planner):
    def shift(dose):
        dose.ImagePositionPatient[0] += 100

    files = phantom_files() | {"dose.dcm": edited(phantom_files()["dose.dcm"], shift)}
    case = import_files(files).cases.get()
    assert "of Body" in client_as("viewer").get(case.get_absolute_url()).text
    assert figures(case, "Mean")["structures"][0]["value"] is None
    assert "uncovered" in evaluation_report_create(user=planner, case=case).document["notices"][0]


def test_the_report_holds_goals_dvhs_and_beams(case, protocol, planner, client_as):
    client = client_as("planner")
    client.post(f"/patients/cases/{case.pk}/protocol/", {"protocol": protocol.pk})
    client.post(f"/patients/cases/{case.pk}/roles/", {f"role-{r}": n for r, n in ROLES.items()})
    page = client.post(f"/patients/cases/{case.pk}/report/", follow=True)
    report = case.reports.get()
    assert (report.verdict, report.summary) == ("fail", "3 goals: 2 met, 1 not met.")
    assert "Open the case" in page.text
    table = client.get(f"/reports/{report.pk}/csv/").getvalue().decode()
    for words in ("Phantom, version 1", "Max < 10 Gy", "D95% (Gy)", "Paddick", "VMAT"):
        assert words in table


def test_editing_makes_a_version_and_cases_keep_theirs(case, protocol, planner, client_as):
    protocol_choose(user=planner, case=case, protocol=protocol)
    client, address = client_as("physicist"), f"/patients/protocols/{protocol.pk}/edit/"
    wrong = goal_rows([{"role": "PTV", "goal": "D95 > 57"}])
    assert "needs its unit" in client.post(address, {"name": "Phantom"} | wrong).text
    taken = client.post("/patients/protocols/add/", {"name": "Phantom"} | goal_rows(GOALS))
    assert "has this name already" in taken.text
    rows = goal_rows([{"role": "lung l", "goal": "mean<9gy"}, {"role": "", "goal": ""}])
    client.post(address, {"name": "Phantom"} | rows)
    newest = Protocol.newest().get()
    assert (newest.version, newest.goals) == (2, [{"role": "Lung_L", "goal": "Mean < 9 Gy"}])
    assert "has a newer version" in client.get(case.get_absolute_url()).text
    refused = client.post(f"/patients/protocols/{newest.pk}/delete/", follow=True)
    assert "use this protocol" in refused.text


def test_aliases_are_reviewed_changed_and_forgotten(planner, client_as):
    alias, client = alias_save(user=planner, name="Lt Lung", role="Lung_R"), client_as("physicist")
    page = client.post(f"/patients/aliases/{alias.pk}/", {"role": "Lung_L"}, follow=True).text
    assert ("Lt Lung" in page, "Lung_L" in page, "csrfmiddlewaretoken" in page) == (True,) * 3
    assert "No names" in client.post(f"/patients/aliases/{alias.pk}/delete/", follow=True).text


def test_the_demo_case_is_judged_and_removed(case, physicist):
    own = sorted(stored_files())
    demo_start(physicist)
    demo = Case.objects.get(demo=True)
    report = evaluation_report_create(user=physicist, case=demo)
    assert (report.demo, "not checked" in report.summary) == (True, False)
    with pytest.raises(InputError, match="demo's case only"):
        protocol_choose(user=physicist, case=case, protocol=demo.protocol)
    demo_remove(user=physicist)
    assert (Case.objects.get(), Protocol.objects.count(), sorted(stored_files())) == (case, 0, own)


def test_an_incomplete_case_needs_attention(import_files, planner):
    case = import_files(only(phantom_files(), "plan", "struct")).cases.get()
    assert [item.title for item in needing_attention(planner)] == [f"Case {case.pk} has no dose"]
    import_files(only(phantom_files(), "dose"))
    assert "Incomplete" not in [each.label for each in needing_attention(planner)]


def test_one_fractions_prescription_passes_no_goal(case, protocol, planner, client_as):
    roles_confirm(user=planner, case=case, roles=ROLES)
    prescription_set(user=planner, case=case, prescription_gy=3)
    assert verdicts(case, protocol) == ["not_checked"] * 3
    page = client_as("planner").get(case.get_absolute_url()).text
    assert "far above the prescription of 3 Gy" in page
    assert "It holds one fraction" not in page


def test_a_prescription_that_fits_one_fractions_dose_gives_no_plain_pass(
    import_files, protocol, planner
):
    def shrink(dose):
        dose.DoseGridScaling = f"{dose.DoseGridScaling / 20:.8g}"

    files = phantom_files() | {"dose.dcm": edited(phantom_files()["dose.dcm"], shrink)}
    case = roles_confirm(user=planner, case=import_files(files).cases.get(), roles=ROLES)
    prescription_set(user=planner, case=case, prescription_gy=3)
    evaluation = evaluate(Case.objects.get(), protocol)
    assert evaluation.verdict == "warn"
    assert "far below the 60 Gy that the plan states" in evaluation.summary


@pytest.mark.parametrize(
    ("labels", "notice"),
    [
        ({"DoseType": "EFFECTIVE"}, "not physical dose"),
        ({"ManufacturerModelName": "rtqa predicted dose"}, "is a prediction"),
    ],
)
def test_an_effective_or_predicted_dose_gives_no_plain_pass(
    import_files, physicist, labels, notice
):
    files = phantom_files()
    files = files | {"dose.dcm": edited(files["dose.dcm"], **labels)}
    case = roles_confirm(user=physicist, case=import_files(files).cases.get(), roles=ROLES)
    protocol = protocol_save(user=physicist, name="Target", goals=GOALS[:1])
    protocol_choose(user=physicist, case=case, protocol=protocol)
    report = evaluation_report_create(user=physicist, case=case)
    assert (verdicts(case, protocol), report.verdict) == (["pass"], "warn")
    assert notice in report.document["notices"][0]


def test_a_report_is_marked_once_its_case_has_changed(case, planner, client_as):
    report, client = evaluation_report_create(user=planner, case=case), client_as("viewer")

    def marked():
        return (
            "changed since this report" in client.get(report.get_absolute_url()).text,
            "before the case last changed" in client.get(case.get_absolute_url()).text,
        )

    assert marked() == (False, False)
    prescription_set(user=planner, case=case, prescription_gy=58)
    assert marked() == (True, True)


def test_structures_chosen_from_another_set_are_not_confirmed(case, protocol, planner, client_as):
    protocol_choose(user=planner, case=case, protocol=protocol)
    client, address = client_as("planner"), f"/patients/cases/{case.pk}/roles/"
    client.post(address, {"role-PTV": 2, "structure_set_uid": "1.2.3"})
    assert Case.objects.get().roles == {}
    client.post(address, {"role-PTV": 2, "structure_set_uid": case.outline["structure_set_uid"]})
    assert Case.objects.get().roles["PTV"] == 2


def test_a_role_needs_a_name(case, planner):
    for wrong in (" ", "x" * 101, "PTV\0"):
        with pytest.raises(InputError, match="as in the protocol"):
            roles_confirm(user=planner, case=case, roles={wrong: 2})
