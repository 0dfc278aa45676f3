"""Small phantoms with formula doses, as patients of a clinic."""

from tests.patients.cases import phantom_files


def patient_files(number, variant=0, **options):
    small = {"slices": 12, "pixels": 32, "dose_spacing_mm": 8.0, "contour_points": 16} | options
    return phantom_files(f"Secret^Name{number}", f"MRN-{number}", variant, **small)
