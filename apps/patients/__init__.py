"""Patient cases: DICOM RT import, DVHs, clinical goals and protocols."""
