from tests.optimisation.cases import synthetic_case  # noqa: F401
from tests.patients.cases import case, import_files  # noqa: F401
