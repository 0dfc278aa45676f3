import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pydicom import uid

from rtqa.dicom.plans import read_plan
from rtqa.dicom.writing import item
from rtqa.errors import InputError
from tests.dicom.plans.builders import (
    banks,
    fraction_group,
    plan_dataset,
    points_of,
    read,
    read_beam,
    settings,
    turning,
)

Y_JAWS = ("ASYMY", [-50, 50])
STAGGERED = list(range(-105, 106, 10))


def test_omitted_values_persist_and_weights_share_the_mu():
    beam = read_beam(plan_dataset(("X", [-20, 30]), Y_JAWS, weights=(0, 40, 100), mu=200))
    assert beam.supported
    assert_allclose(beam.segment_mu, [80, 120])
    assert_allclose(beam.points.jaws_x_mm, [[-20, 30]] * 3)
    assert_allclose(beam.points.jaws_y_mm, [[-50, 50]] * 3)
    assert (beam.technique, beam.course_mu, beam.energy_label) == ("static", 6000, "6 MV")


def test_a_value_restated_midway_persists_from_there():
    dataset = plan_dataset(weights=(0, 1, 1, 2))
    points_of(dataset)[2].BeamLimitingDevicePositionSequence = settings(("MLCX", banks(0, 10)))
    points_of(dataset)[0].DoseRateSet, points_of(dataset)[2].DoseRateSet = 600, 100
    beam = read_beam(dataset)
    assert [beam.points.aperture(index).area_mm2 for index in range(4)] == [6000, 6000, 1000, 1000]
    assert_allclose(beam.points.dose_rate_mu_min, [600, 600, 100, 100])
    assert beam.technique == "step-and-shoot"


@pytest.mark.parametrize("x_jaws", [(), [("X", [-200, 200])], [("ASYMX", [-200, 150])]])
def test_leaves_limit_x_whatever_the_wide_jaws(x_jaws):
    aperture = read_beam(plan_dataset(*x_jaws, Y_JAWS, ("MLCX", banks(-30, 30)))).points.aperture(0)
    assert (aperture.bounds_mm, aperture.area_mm2) == ((-30, 30, -50, 50), 60 * 100)


def test_mlcy_leaves_limit_y():
    beam = read_beam(plan_dataset(("ASYMX", [-50, 50]), ("MLCY", banks(-30, 30))))
    assert beam.points.aperture(0).bounds_mm == (-50, 50, -30, 30)


def test_first_leaf_pair_is_on_the_negative_side_and_jaws_cut_through_leaves():
    low, high = np.zeros(20), np.zeros(20)
    low[5], high[5] = -40, 10
    beam = read_beam(plan_dataset(("X", [-25, 25]), ("Y", [-47, 50]), ("MLCX", banks(low, high))))
    aperture = beam.points.aperture(0)
    assert_allclose(aperture.rectangles_mm, [[-25, 10, -47, -40]])
    assert aperture.contains(np.array([[0, -45], [0, 45], [-30, -45]])).tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("names", "boundaries"),
    [
        (("MLCX1", "MLCX2"), STAGGERED),
        (("MLCX", "MLCX"), STAGGERED),
        (("MLCX", "MLCX"), STAGGERED[1:]),
    ],
)
def test_two_staggered_layers_open_where_both_do(names, boundaries):
    second = (names[1], banks(-30, 10, len(boundaries) - 1), boundaries)
    aperture = read_beam(plan_dataset(Y_JAWS, (names[0], banks(-20, 30)), second)).points.aperture(
        0
    )
    assert (aperture.bounds_mm, aperture.area_mm2) == ((-20, 10, -50, 50), 3000)


def enhanced_dataset(leaves_deg=0, offset=(0, 0)):
    def device(index, code, angle_deg, boundaries):
        leaves = item(
            NumberOfParallelRTBeamDelimiters=len(boundaries) - 1,
            ParallelRTBeamDelimiterBoundaries=[float(each) for each in boundaries],
        )
        return item(
            DeviceIndex=index,
            DeviceTypeCodeSequence=[item(CodeValue=code, CodingSchemeDesignator="DCM")],
            BeamModifierOrientationAngle=angle_deg,
            ParallelRTBeamDelimiterDeviceSequence=[leaves],
        )

    dataset = plan_dataset()
    beam, first = dataset.BeamSequence[0], points_of(dataset)[0]
    del beam.BeamLimitingDeviceSequence, first.BeamLimitingDevicePositionSequence
    beam.EnhancedRTBeamLimitingDeviceSequence = [
        device(1, "130330", 90, [-200, 200]),
        device(2, "130331", leaves_deg, range(-140, 141, 10)),
        device(3, "130331", 0, range(-145, 146, 10)),
    ]
    first.EnhancedRTBeamLimitingOpeningSequence = [
        item(
            ReferencedDeviceIndex=index,
            ParallelRTBeamDelimiterPositions=positions,
            RTBeamLimitingDeviceOffset=list(offset),
        )
        for index, positions in enumerate(([-40, 50], banks(-20, 30, 28), banks(-30, 10, 29)), 1)
    ]
    return dataset


def test_enhanced_devices_are_read():
    beam = read_beam(enhanced_dataset())
    assert (beam.supported, beam.mlc) == (True, "halcyon")
    assert beam.points.aperture(1).bounds_mm == (-20, 10, -40, 50)


@pytest.mark.parametrize("change", [{"leaves_deg": 90}, {"offset": (5, 0)}])
def test_turned_or_offset_enhanced_devices_are_declined_by_name(change):
    assert "Enhanced beam limiting devices" in read_beam(enhanced_dataset(**change)).reason


def test_aperture_between_points_follows_moving_leaves():
    dataset = plan_dataset(Y_JAWS, ("MLCX", banks(-30, -30)))
    points_of(dataset)[1].BeamLimitingDevicePositionSequence = settings(("MLCX", banks(10, 30)))
    beam = read_beam(dataset)
    assert beam.points.aperture(0).bounds_mm is None
    assert beam.points.aperture(0.5).bounds_mm == (-10, 0, -50, 50)
    assert beam.technique == "sliding window"
    with pytest.raises(IndexError):
        beam.points.aperture(1.5)


def test_clockwise_arc_through_zero():
    beam = read_beam(turning([359, 1], ["CW", "NONE"]))
    assert beam.points.gantry_travel_deg == 2
    assert beam.points.at([0.5]).gantry_deg[0] % 360 == 0
    assert_allclose(beam.frame(0.5).source_xyz_mm, [10, -1020, 30])


@pytest.mark.parametrize(
    ("keyword", "angles", "directions", "unwrapped"),
    [
        ("Gantry", [1, 359], ["CC", None], [1, -1]),
        ("Gantry", [1, 359], ["CW", None], [1, 359]),
        ("Gantry", [181, 179], ["CW", None], [181, 539]),
        ("Gantry", [180, 180], ["CW", None], [180, 540]),
        ("Gantry", [180, 180], ["CC", None], [180, -180]),
        ("Gantry", [180, 0, 180], ["CW", None, None], [180, 360, 540]),
        ("Gantry", [350, 10, 350], ["CW", "CC", "NONE"], [350, 370, 350]),
        ("Gantry", [350, 10, 10, 20], ["CW"] * 4, [350, 370, 370, 380]),
        ("Gantry", [359, 1], ["NONE", None], [359, 361]),
        ("Gantry", [360, 0], ["NONE", None], [0, 0]),
        ("PatientSupport", [170, 160], ["CC", None], [170, 520]),
        ("BeamLimitingDevice", [10, 350], ["CW", None], [10, -10]),
    ],
)
def test_angles_unwrap_by_their_stated_direction(keyword, angles, directions, unwrapped):
    beam = read_beam(turning(angles, directions, keyword))
    axis = {"Gantry": "gantry", "PatientSupport": "couch"}.get(keyword, "collimator")
    assert beam.supported
    assert_allclose(getattr(beam.points, f"{axis}_deg"), unwrapped)


def test_a_static_beam_with_a_stray_direction_does_not_turn():
    dataset = turning([90, 90], ["CW", None])
    dataset.BeamSequence[0].BeamType = "STATIC"
    assert read_beam(dataset).points.gantry_travel_deg == 0


def test_a_beam_in_two_fraction_groups_keeps_the_mu_of_each():
    dataset = plan_dataset()
    dataset.FractionGroupSequence.append(fraction_group(2, fractions=5, mu=100))
    beam = read_beam(dataset)
    assert [(each.group.fractions, each.mu) for each in beam.deliveries] == [(30, 200), (5, 100)]
    assert beam.course_mu == 6500
    assert "differ between fraction groups" in beam.notes[0]


def test_missing_fractions_leave_the_course_unknown():
    dataset = plan_dataset()
    dataset.FractionGroupSequence[0].NumberOfFractionsPlanned = None
    plan = read(dataset)
    assert (plan.beams[0].mu, plan.beams[0].course_mu) == (200, None)
    assert "number of fractions" in plan.notes[0]


def test_each_beam_takes_the_position_of_its_own_setup():
    dataset = plan_dataset()
    dataset.PatientSetupSequence.append(item(PatientSetupNumber=2, PatientPosition="FFP"))
    assert "position is not given" in read_beam(dataset).reason
    dataset.BeamSequence[0].ReferencedPatientSetupNumber = 2
    assert read_beam(dataset).patient_position == "FFP"


def test_a_bare_setup_beam_does_not_stop_the_plan():
    dataset = plan_dataset()
    dataset.BeamSequence.append(item(BeamNumber=2, TreatmentDeliveryType="SETUP"))
    plan = read(dataset)
    assert plan.supported
    assert (plan.beam(2).purpose, plan.beam(2).mu) == ("setup", None)
    assert plan.treatment_beams == (plan.beam(1),)


@pytest.mark.parametrize(
    ("mode", "machine", "fff", "note"),
    [
        ({"FluenceMode": "NON_STANDARD", "FluenceModeID": "FFF"}, "LinacFFF", True, None),
        ({"FluenceMode": "NON_STANDARD", "FluenceModeID": "SRS"}, "Linac", None, None),
        ({"FluenceMode": "STANDARD"}, "LinacFFF", False, "its tag says STANDARD"),
        (None, "Linac", None, None),
        (None, "LinacFFF", None, "no tag says so"),
    ],
)
def test_only_the_tag_makes_a_beam_fff(mode, machine, fff, note):
    dataset = plan_dataset()
    dataset.BeamSequence[0].TreatmentMachineName = machine
    dataset.BeamSequence[0].PrimaryFluenceModeSequence = [item(**mode)] if mode else []
    beam = read_beam(dataset)
    assert beam.fff is fff
    assert note in beam.notes[0] if note else not beam.notes


def test_memory_and_both_encodings_read_alike():
    dataset = turning([359, 1], ["CW", None])
    points_of(dataset)[0].TableTopPitchAngle = 1.5
    for plan in (read(dataset), read(dataset, implicit_vr=False), read_plan(dataset)):
        beam = plan.beams[0]
        assert (beam.pitch_deg, beam.points.gantry_travel_deg, beam.supported) == (1.5, 2, True)
        assert beam.points.aperture(0).area_mm2 == 6000


def test_a_plan_cannot_be_changed_in_place():
    with pytest.raises(ValueError, match="read-only"):
        read_beam(plan_dataset()).points.layers[0].positions_mm[0] = 0


def test_other_objects_and_repeated_beam_numbers_are_refused():
    dataset = plan_dataset()
    dataset.BeamSequence.append(copy.deepcopy(dataset.BeamSequence[0]))
    with pytest.raises(InputError, match=r"plan\.dcm: 2 beams have the number 1"):
        read(dataset)
    dataset.SOPClassUID = uid.RTDoseStorage
    with pytest.raises(InputError, match="not a plan"):
        read(dataset)
