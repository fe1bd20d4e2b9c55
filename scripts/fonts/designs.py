"""The labels of the shipped font model, what each is learned from, and its other names."""

import re

from fwpy.synth import Face

# Each common design, the open families that it is drawn from, and the names of its other cuts.
DESIGNS = {
    "Nazanin": (["Nazli"], ["B Nazanin", "IRNazanin", "2 Nazanin"]),
    "Lotus": (["XB Niloofar"], ["B Lotus", "IRLotus", "2 Lotus"]),
    "Zar": (["XB Zar"], ["B Zar", "IRZar", "2 Zar"]),
    "Yagut": (["XB Yagut"], ["B Yagut", "B Yaghut", "IRYakout"]),
    "Roya": (["XB Roya", "Roya"], ["B Roya", "IRRoya"]),
    "Traffic": (["XM Traffic", "Terafik"], ["B Traffic", "IRTerafik"]),
    "Yas": (["XB Yas"], ["B Yas"]),
    "Titr": (["Titr", "XB Titre"], ["B Titr", "IRTitr", "2 Titr"]),
    "Homa": (["Homa"], ["B Homa", "IRHoma"]),
    "Vazirmatn": (["Vazirmatn"], ["Vazir"]),
    "Yekan": (["XM Yekan"], ["B Yekan", "IRYekan"]),
    "Koodak": (["Koodak"], ["B Koodak", "IRKoodak", "2 Koodak"]),
    "Mitra": ([], ["B Mitra", "IRMitra", "2 Mitra"]),
    "Arial": ([], ["ArialMT", "Times New Roman", "TimesNewRomanPSMT"]),
    "Calibri": ([], []),
    "IRANSans": ([], ["IRANSansWeb"]),
    "IRANYekan": ([], ["IRANYekanWeb", "IRANYekanX"]),
    "GeezaPro": ([], []),
}
CLONES = {"Scheherazade New": "Scheherazade"}
LABELS = {family: design for design, (sources, _) in DESIGNS.items() for family in sources} | CLONES
ALIASES = LABELS | {name: design for design, (_, names) in DESIGNS.items() for name in names}
BOLD_ONLY = ("XB Titre", "Koodak")  # they call themselves regular, and their designs' cuts bold


def design(face: Face) -> str:
    return LABELS.get(face.family, face.family)


def cut(font_name: str) -> str:
    """What a PDF's names for one maker's cut share, whatever the weight: "B Zar,Bold" is "bzar"."""
    return re.sub(r"bold|italic|regular|medium|web|fanum|ps|mt|[^a-z0-9]", "", font_name.lower())
