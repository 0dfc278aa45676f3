import pytest

from rtqa.errors import InputError
from rtqa.options import named_numbers, named_values, numbers_by_name


def test_a_name_is_known_whatever_its_case_and_spaces():
    found = named_values(" femur head_l = Hip=L ,, PTV=a", ["PTV", "Femur_Head_L"])
    assert found == {"Femur_Head_L": "Hip=L", "PTV": "a"}


def test_a_repeated_option_takes_any_name_and_a_decimal_comma():
    assert numbers_by_name(["Bolus, d=5 mm=1,03", "Air=0"]) == {"Bolus, d=5 mm": 1.03, "Air": 0}


@pytest.mark.parametrize(
    ("text", "message"),
    [("ptv=0,5", "a point in decimals"), ("ptv=a", "a number"), ("ptv=1,PTV=2", "two values")],
)
def test_a_slip_is_refused_by_name(text, message):
    with pytest.raises(InputError, match=message):
        named_numbers(text, ["ptv"])
