"""Small phantoms with formula doses, as patients of a clinic."""

from tests.patients.cases import phantom_files


def patient_files(number, variant=0):
    small = {"slices": 8, "pixels": 32, "dose_spacing_mm": 10.0, "contour_points": 16}
    return phantom_files(f"Secret^Name{number}", f"MRN-{number}", variant, **small)
