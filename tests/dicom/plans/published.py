"""What each public plan holds: treatment beams, MLC, techniques and energies."""

SUPPORTED = {
    "brain-raystation-vmat": (8, "agility", {"VMAT"}, {"6 MV"}),
    "breast-eclipse-imrt": (4, "millennium", {"sliding window"}, {"6 MV", "10 MV"}),
    "lung-monaco-vmat": (1, "agility", {"VMAT"}, {"6 MV"}),
    "lung-pinnacle-vmat": (2, "agility", {"VMAT"}, {"6 MV"}),
    "eclipse-chest-wall-mixed-energy": (10, "millennium", {"static"}, {"6 MV", "10 MV"}),
    "eclipse-field-in-field": (1, "millennium", {"step-and-shoot"}, {"6 MV"}),
    "eclipse-halcyon": (2, "halcyon", {"VMAT"}, {"6 FFF"}),
    "eclipse-hn-vmat-3arcs": (3, "millennium", {"VMAT"}, {"6 FFF"}),
    "eclipse-hn-vmat-4arcs": (4, "millennium", {"VMAT"}, {"6 MV"}),
    "eclipse-lung-sliding-window": (11, "millennium", {"sliding window"}, {"6 MV"}),
    "eclipse-srs-noncoplanar": (8, "millennium", {"VMAT"}, {"10 FFF"}),
    "eclipse-with-setup-fields": (2, "millennium", {"VMAT"}, {"6 MV"}),
    "iplan-mlcy-conformal-arcs": (3, "m3", {"conformal arc"}, {"6 MV"}),
    "monaco-3d-three-prescriptions": (
        6,
        "agility",
        {"static", "step-and-shoot"},
        {"6 MV", "15 MV"},
    ),
    "pinnacle-edge-vmat": (2, "hd120", {"VMAT"}, {"6 MV"}),
}
DECLINED = {
    "eclipse-electron": "Electron",
    "gamma-knife": "Gamma Knife",
    "tomotherapy": "TomoTherapy",
}
