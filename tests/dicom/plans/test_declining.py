import json

import pytest
from pydicom import uid

from rtqa.dicom.plans import beam_motion_record, plan_record
from rtqa.dicom.writing import item
from tests.dicom.plans.builders import (
    banks,
    plan_dataset,
    points_of,
    read,
    read_beam,
    settings,
    turning,
)


def changed(*, plan=None, beam=None, first=None, last=None):
    dataset = plan_dataset()
    points = points_of(dataset)
    targets = (dataset, dataset.BeamSequence[0], points[0], points[-1])
    for target, values in zip(targets, (plan, beam, first, last), strict=True):
        target.update(values or {})
    return dataset


def moved(*positions):
    return {"BeamLimitingDevicePositionSequence": settings(*positions)}


def wedge(kind):
    return {"NumberOfWedges": 1, "WedgeSequence": [item(WedgeNumber=1, WedgeType=kind)]}


def wedge_at(position):
    return {"WedgePositionSequence": [item(ReferencedWedgeNumber=1, WedgePosition=position)]}


DECLINED = {
    "Electron beams": changed(beam={"RadiationType": "ELECTRON"}),
    "Neutron beams": changed(beam={"RadiationType": "NEUTRON"}),
    "Cobalt-60": changed(first={"NominalBeamEnergy": 1.25}),
    "Physical wedges": changed(beam=wedge("STANDARD")),
    "Dynamic wedges": changed(beam=wedge("DYNAMIC"), first=wedge_at("IN")),
    "Motorised wedges": changed(
        beam=wedge("MOTORIZED"), first=wedge_at("OUT"), last=wedge_at("IN")
    ),
    "Wedges": changed(beam={"NumberOfWedges": 1}),
    "Blocks": changed(beam={"BlockSequence": [item(BlockNumber=1)]}),
    "Compensators": changed(beam={"NumberOfCompensators": 1}),
    "cones": changed(beam={"ApplicatorSequence": [item(ApplicatorType="PHOTON_CIRC")]}),
    "Applicators": changed(beam={"ApplicatorSequence": [item(ApplicatorType="INTRAOPERATIVE")]}),
    "'Spoiler'": changed(beam={"GeneralAccessorySequence": [item(GeneralAccessoryID="Spoiler")]}),
    "CyberKnife": changed(plan={"ManufacturerModelName": "CyberKnife"}),
    "MRIdian": changed(plan={"Manufacturer": "ViewRay, Inc."}),
    "Unity": changed(beam={"SourceAxisDistance": 1435}),
    "TomoTherapy": changed(beam={"SourceAxisDistance": 850, "PrimaryDosimeterUnit": "MINUTE"}),
    "metered in MINUTE": changed(beam={"PrimaryDosimeterUnit": "MINUTE"}),
    "CONTINUATION": changed(beam={"TreatmentDeliveryType": "CONTINUATION"}),
    "isocentre changes": changed(last={"IsocenterPosition": [10, -20, 35]}),
    "energy changes": changed(last={"NominalBeamEnergy": 10}),
    "couch position changes": changed(
        first={"TableTopLongitudinalPosition": 0}, last={"TableTopLongitudinalPosition": 90}
    ),
    "gantry pitch": changed(first={"GantryPitchAngle": 10}),
    "gives no MU": plan_dataset(mu=None),
    "-5 MU": plan_dataset(mu=-5),
    "No fraction group": changed(plan={"FractionGroupSequence": []}),
    "weight falls at control point 2": plan_dataset(weights=(0, 60, 40, 100)),
    "start at zero": plan_dataset(weights=(10, 100)),
    "does not rise": plan_dataset(weights=(0, 0)),
    "no cumulative weight": plan_dataset(weights=(0, None, 1)),
    "only one control point": plan_dataset(weights=(0,)),
    "final weight is 100": changed(beam={"FinalCumulativeMetersetWeight": 100}),
    "should have 5 control points": changed(beam={"NumberOfControlPoints": 5}),
    "has 0 control points": changed(beam={"ControlPointSequence": []}),
    "out of order": changed(first={"ControlPointIndex": 7}),
    "38 positions for MLCX, which needs 40": changed(last=moved(("MLCX", banks(0, 1, 19)))),
    "19 leaf pairs but 21 boundaries": plan_dataset(("MLCX", banks(0, 1, 19))),
    "do not ascend": plan_dataset(("MLCX", banks(0, 1, 2), [0, 10, 5])),
    "no positions for MLCX": changed(first=moved(("ASYMY", [-50, 50]))),
    "no positions for ASYMY": changed(first=moved(("MLCX", banks(0, 1)))),
    "does not describe": changed(last=moved(("MLCY", banks(0, 1)))),
    "2 sets of positions": changed(last=moved(("MLCX", banks(0, 1)), ("MLCX", banks(0, 2)))),
    "pair 1 crosses by 2 mm at control point 1": changed(last=moved(("MLCX", banks(1, -1)))),
    "Y jaws cross": changed(last=moved(("ASYMY", [50, -50]))),
    "a metre or more": changed(last=moved(("ASYMY", [-50, 5000]))),
    "on every side": plan_dataset(("Y", [-50, 50])),
    "contradicts its angles": turning([10, 8, 6], ["CW"] * 3),
    "no direction of rotation": turning([10, 170], ["NONE"] * 2),
    "no gantry angle": changed(first={"GantryAngle": None}),
    "no couch angle": changed(first={"PatientSupportAngle": None}),
    "energy is not given": changed(first={"NominalBeamEnergy": None}),
    "isocentre is not given": changed(first={"IsocenterPosition": None}),
    "no valid Isocenter Position": changed(first={"IsocenterPosition": [1, 2]}),
    "distance is not given": changed(beam={"SourceAxisDistance": None}),
    "radiation is not given": changed(beam={"RadiationType": None}),
    "not named": changed(beam={"PrimaryFluenceModeSequence": [item(FluenceMode="NON_STANDARD")]}),
}


@pytest.mark.parametrize("words", DECLINED)
def test_the_beam_says_why_and_can_still_be_shown(words):
    plan = read(DECLINED[words])
    beam = plan.beams[0]
    assert not beam.supported
    assert words in beam.reason
    assert words in plan.reason
    json.dumps([plan_record(plan), beam.points and beam_motion_record(beam)], allow_nan=False)


@pytest.mark.parametrize(
    "dataset",
    [
        changed(beam=wedge("MOTORIZED"), first=wedge_at("OUT")),
        changed(beam={"TreatmentMachineName": "Unity"}),
        changed(beam={"GeneralAccessorySequence": [item(GeneralAccessoryType="GRATICULE")]}),
        changed(last=moved(("MLCX", banks(0.01, 0)))),
        changed(first=moved(("Y", [-50, 50]), ("MLCX", banks(0, 1)))),
        plan_dataset(weights=(0, 0.5, 0.4999999, 1)),
        plan_dataset(weights=(0, 0), mu=0),
    ],
)
def test_harmless_lookalikes_are_supported(dataset):
    assert read(dataset).reason is None


@pytest.mark.parametrize("words", ["Physical wedges", "Unity"])
def test_a_declined_beam_keeps_its_field(words):
    beam = read_beam(DECLINED[words])
    assert (beam.mu, beam.points.aperture(0).area_mm2) == (200, 6000)


def test_ion_plan_is_named_and_shows_its_angles():
    dataset = turning([270, 270], ["NONE", None])
    beam = dataset.BeamSequence[0]
    beam.RadiationType, beam.IonControlPointSequence = "PROTON", beam.ControlPointSequence
    beam.IonControlPointSequence[0].NominalBeamEnergy = 150
    dataset.SOPClassUID, dataset.IonBeamSequence = uid.RTIonPlanStorage, [beam]
    del beam.ControlPointSequence, dataset.BeamSequence
    record = plan_record(read(dataset))["beams"][0]
    assert record["reason"] == "Proton beams are not supported for calculation."
    assert (record["gantry_start_deg"], record["energy_label"]) == (270, "150 MeV")


def test_brachytherapy_is_named():
    plan = read(changed(plan={"BeamSequence": [], "BrachyTreatmentType": "HDR"}))
    assert plan.reason == "Brachytherapy plans are not supported for calculation."


def test_a_beam_missing_from_the_file_stops_the_plan():
    dataset = plan_dataset()
    dataset.FractionGroupSequence[0].ReferencedBeamSequence.append(
        item(ReferencedBeamNumber=2, BeamMeterset=50)
    )
    assert "beam 2, which is not in the file" in read(dataset).reason
