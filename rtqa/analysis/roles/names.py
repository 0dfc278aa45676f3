"""Roles, named in the style of AAPM TG-263, and other spellings of each (letters only)."""

TARGETS = ("PTV", "CTV", "ITV", "GTV")
_SIDES = {"L": ("l", "lt", "lft", "left"), "R": ("r", "rt", "rgt", "right")}
_LEVELS = {"High": "high hi highrisk", "Mid": "mid intermediate int", "Low": "low lo lowrisk"}
_LUNGS = "lungs lung bothlungs lungboth lungsboth totallung lungtotal lungstotal wholelung"
_SINGLE = {
    "Body": "external outercontour patient patientoutline bodyoutline",
    "Bag_Bowel": "bowelbag",
    "Bladder": "urinarybladder",
    "Bone_Mandible": "mandible",
    "Bowel": "",
    "Bowel_Large": "largebowel",
    "Bowel_Small": "smallbowel",
    "Brain": "wholebrain",
    "Brain-GTV": "",
    "Brain-PTV": "",
    "Brainstem": "",
    "CaudaEquina": "cauda",
    "Cavity_Oral": "oralcavity",
    "Chestwall": "",
    "Colon_Sigmoid": "sigmoid sigmoidcolon",
    "Duodenum": "",
    "Esophagus": "oesophagus",
    "GreatVes": "greatvessels greatvessel",
    "Heart": "",
    "Kidneys": "bothkidneys kidneytotal totalkidney",
    "Larynx": "",
    "Lips": "",
    "Liver": "",
    "Liver-GTV": "",
    "Lungs": _LUNGS,
    **{f"Lungs-{t}": " ".join(f"{n}minus{t.lower()}" for n in _LUNGS.split()) for t in TARGETS},
    "Musc_Constrict": "constrictors pharyngealconstrictors",
    "OpticChiasm": "chiasm chiasma opticchiasma",
    "Pancreas": "",
    "Parotids": "bothparotids",
    "PenileBulb": "",
    "Pituitary": "pituitarygland",
    "Prostate": "",
    "Rectum": "",
    "SeminalVes": "seminalvesicles",
    "Skin": "",
    "SpinalCanal": "canalspinal",
    "SpinalCord": "cord cordspinal",
    "Spleen": "",
    "Stomach": "",
    "Glnd_Thyroid": "thyroid thyroidgland",
    "Trachea": "",
    "Urethra": "",
    **dict.fromkeys(TARGETS, ""),
    **{
        f"{target}_{level}": " ".join(target.lower() + word for word in words.split())
        for target in ("PTV", "CTV")
        for level, words in _LEVELS.items()
    },
}
_PAIRED = {
    "BrachialPlex": "brachialplexus",
    "Breast": "",
    "Cochlea": "",
    "Eye": "globe eyeball",
    "Femur_Head": "femoralhead femhead headoffemur",
    "Glnd_Lacrimal": "lacrimal lacrimalgland",
    "Glnd_Submand": "submandibular submandibulargland submand smg",
    "Hippocampus": "",
    "Humerus_Head": "humeralhead",
    "Kidney": "",
    "Lens": "",
    "Lobe_Temporal": "temporallobe",
    "Lung": "",
    "OpticNrv": "opticnerve optnrv optnerve",
    "Parotid": "parotidgland",
}


def _spellings(role: str, others: str) -> list[str]:
    return [role.lower().replace("_", "").replace("-", "minus"), *others.split()]


ROLE_BY_SPELLING = {
    **{word: role for role, others in _SINGLE.items() for word in _spellings(role, others)},
    **{
        spelling: f"{organ}_{side}"
        for organ, others in _PAIRED.items()
        for word in _spellings(organ, others)
        for side, marks in _SIDES.items()
        for mark in marks
        for spelling in (mark + word, word + mark)
    },
}
ROLES = tuple(sorted(set(ROLE_BY_SPELLING.values()), key=str.lower))
