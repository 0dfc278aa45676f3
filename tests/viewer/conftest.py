from tests.patients.cases import case, import_files, real_case_files  # noqa: F401
