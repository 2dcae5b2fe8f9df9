"""The class of each vaccine, and its name for a reader.

A class has the vaccines against the same diseases by the same technology. One without a brand joins a class only
where nearly all such doses are of it.
"""

import re
from collections.abc import Callable

# By the whole of VAX_TYPE.
_CLASS_OF_TYPE = {
    "6VAX-F|DTPPVHBHPB": "DTaP-IPV-Hib-hepatitis B",
    "ADEN.*": "Adenovirus",
    "ANTH": "Anthrax",
    "BCG": "BCG",
    "CEE|SSEV|TBE": "Tick-borne encephalitis",
    "DF": "Dengue",
    "DPP": "Diphtheria-pertussis-IPV",
    "DT|TD": "Tetanus-diphtheria",
    "DTAP": "DTaP",
    "DTAPH": "DTaP-Hib",
    "DTAPHEPBIP": "DTaP-IPV-hepatitis B",
    "DTAPIPV": "DTaP-IPV",
    "DTAPIPVHIB": "DTaP-IPV-Hib",
    "DTIPV": "DT-IPV",
    "DTOX": "Diphtheria",
    "DTP": "Whole-cell DTP",
    "DTPHEP": "Whole-cell DTP-hepatitis B",
    "DTPHIB": "Whole-cell DTP-Hib",
    "DTPIHI": "DT-IPV-Hib-hepatitis B",
    "DTPIPV": "Whole-cell DTP-IPV",
    "DTPPHIB": "Whole-cell DTP-IPV-Hib",
    "EBZR": "Ebola",
    "FLU(?!N).*|H5N1": "Non-live influenza",
    "FLUN.*": "Live influenza",
    "HBHEPB": "Hib-hepatitis B",
    "HBPV": "Hib polysaccharide",
    "HEP": "Hepatitis B",
    "HEPA": "Hepatitis A",
    "HEPAB": "Hepatitis A and B",
    "HEPATYP": "Hepatitis A-typhoid",
    "HIBV": "Hib conjugate",
    "HPV.": "HPV",
    "IPV": "Inactivated polio",
    "JEV.?": "Japanese encephalitis",
    "LYME": "Lyme disease",
    "MEA": "Measles",
    "MEN": "Meningococcal polysaccharide",
    "MENB": "Meningococcal B",
    "MENHIB|MNQHIB": "Meningococcal-Hib",
    "MER": "Measles-rubella",
    "MM": "Measles-mumps",
    "MMR": "MMR",
    "MMRV": "MMRV",
    "MNC|MNQ": "Meningococcal conjugate",
    "MNP": "Meningococcal ABCWY",
    "MU": "Mumps",
    "MUR": "Mumps-rubella",
    "OPV": "Oral polio",
    "PER": "Pertussis",
    "PLAGUE": "Plague",
    r"PNC\d*": "Pneumococcal conjugate",
    "PPV": "Pneumococcal polysaccharide",
    "RAB": "Rabies",
    "RUB": "Rubella",
    "RV.?": "Rotavirus",
    "SMALL": "Smallpox",
    "SMALLMNK": "Non-replicating smallpox and mpox",
    "TD-?IPV": "DT-IPV",
    "TDAP": "Tdap",
    "TDAPIPV": "Tdap-IPV",
    "TTOX": "Tetanus",
    "VARCEL": "Varicella",
    "YF": "Yellow fever",
}
# Where a type spans technologies: by the start of VAX_TYPE and words of VAX_NAME. The first that fits is taken.
_CLASS_OF_NAME = {
    ("CHIK", "LIVE|IXCHIQ"): "Live chikungunya",
    ("CHIK", "VIMKUNYA"): "Recombinant chikungunya",
    ("CHOL", "LIVE|VAXCHORA"): "Live cholera",
    ("CHOL", "USP|DUKORAL"): "Inactivated cholera",
    ("COVID", "PFIZER|MODERNA"): "COVID-19 mRNA",
    ("COVID", "JANSSEN|ASTRAZENECA"): "COVID-19 viral vector",
    ("COVID", "NOVAVAX"): "COVID-19 protein",
    ("HIBV", "TETRACOQ"): "Whole-cell DTP-IPV",
    ("HIBV", "POLYSACCHARIDE"): "Hib polysaccharide",
    ("RSV", "MRESVIA"): "RSV mRNA",
    ("RSV", "ABRYSVO|AREXVY"): "RSV protein",
    ("TYP", "LIVE|TY21A"): "Live typhoid",
    ("TYP", "ACETONE"): "Whole-cell typhoid",
    ("TYP", "POLYSACCHARIDE"): "Typhoid polysaccharide",
    ("VARZOS", "SHINGRIX|RECOMBINANT"): "Recombinant zoster",
    ("VARZOS", "LIVE|ZOSTAVAX"): "Live zoster",
}
CLASSES = frozenset(f"{name} vaccines" for name in (*_CLASS_OF_TYPE.values(), *_CLASS_OF_NAME.values()))


def class_of(vaccine_type: str | None, name: str | None) -> str | None:
    """None where the vaccine, or its technology, is not specified.

    >>> class_of("COVID19-2", "COVID19 (COVID19 (MODERNA BIVALENT))"), class_of("VARZOS", "ZOSTER (NO BRAND NAME)")
    ('COVID-19 mRNA vaccines', None)
    """
    kind, name = (vaccine_type or "").upper(), (name or "").upper()
    found = [one for (start, words), one in _CLASS_OF_NAME.items() if kind.startswith(start) and re.search(words, name)]
    found += [one for types, one in _CLASS_OF_TYPE.items() if re.fullmatch(types, kind)]
    return f"{found[0]} vaccines" if found else None


# Applied in order to what a vaccine is against.
_DISEASE_WORDS = {
    r"MEASLES \+ MUMPS \+ RUBELLA \+ VARICELLA": "MMRV",
    r"MEASLES \+ MUMPS \+ RUBELLA": "MMR",
    r"POLIO VIRUS, INACT\.": "INACTIVATED POLIO",
    r"POLIO VIRUS, ORAL": "ORAL POLIO",
    r"\bHEP ?(?=[AB]\b)": "HEPATITIS ",
    r"\bPNEUMO\b": "PNEUMOCOCCAL",
    r"\bENCEPH\b": "ENCEPHALITIS",
    r"COVID19": "COVID-19",
    r"ZOSTER LIVE": "LIVE ZOSTER",
    r"\bTYP\b": "TYPHOID",
    r" ADSORBED|,": "",
    r" ?\+ ?": "-",
}
_SPELLINGS = {
    word.upper(): word
    for word in re.split(
        " ",
        "A B C Y BCG BioNTech COVID CSL DT DTP DTaP Ebola GSK H1N1 H5N1 HB HPV Hib ID II IPV Japanese JE Lyme MMR MMRV "
        "MR QIV RSV RotaShield RotaTeq Td Tdap TIV USP VI YF ACAM2000 Zaire",
    )
}
_UNBRANDED = {"NO BRAND NAME": "Unbranded", "UNKNOWN": "Unbranded", "OTHER": "Other"}


def label_of(vaccine_type: str | None, name: str | None) -> str | None:
    """A VAX_NAME as a reader would say it. None for one that is not in the published form.

    >>> label_of("COVID19", "COVID19 (COVID19 (PFIZER-BIONTECH))")
    'Pfizer-BioNTech COVID-19'
    """
    parts = [part.strip() for part in re.split(r"[()]", name or "") if part.strip()]
    is_known = class_of(vaccine_type, name) or (vaccine_type or "").startswith(
        ("UNK", *(kind for kind, _ in _CLASS_OF_NAME))
    )
    if len(parts) < 2 or not (is_known and "".join(parts).isupper()):
        return None
    against, brand = parts[0], parts[-1]
    if against == "VACCINE NOT SPECIFIED":
        return "Unspecified vaccine" if brand == "NO BRAND NAME" else f"Unspecified vaccine ({brand.lower()})"
    for pattern, words in _DISEASE_WORDS.items():
        against = re.sub(pattern, words, against)
    against = f"H1N1 {against}" if "H1N1" in parts else against
    brand = _UNBRANDED.get(brand) or _spelt(brand, str.capitalize)
    return brand if against in brand.upper().split() else f"{brand} {_spelt(against, str.lower)}"


def _spelt(words: str, otherwise: Callable[[str], str]) -> str:
    return re.sub(r"\w+", lambda word: _SPELLINGS.get(word[0]) or otherwise(word[0]), words)
