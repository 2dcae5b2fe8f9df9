"""What is known of each vaccine: its class, its name for a reader, what it prevents, and whether it is live.

A class has the vaccines against the same diseases by the same technology. One without a brand joins a class only
where nearly all such doses are of it. What a vaccine prevents is told by the words of its VAX_TYPE and VAX_NAME, so
a new brand or combination needs no new row.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from vaersmine.sources.source import Target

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


_ALL, _NONE, _NO_BRAND = "", "(?!)", "NO BRAND|UNKNOWN"


class _Disease(NamedTuple):
    name: str
    terms: str
    vaccines: str  # Matches from the start of a word.
    live: str = _NONE  # Which of those are live.
    unsure: str = _NONE  # Which may as well be live as not.


_DISEASES = (
    _Disease("adenovirus infection", r"adenovir", r"ADEN", live=_ALL),
    _Disease("anthrax", r"anthrax|anthracis", r"ANTH"),
    _Disease("chikungunya", r"chikungunya", r"CHIK", live=r"LIVE|IXCHIQ", unsure=_NO_BRAND),
    _Disease("cholera", r"cholera|vibrio", r"CHOL", live=r"LIVE|VAXCHORA", unsure=_NO_BRAND),
    # The syndrome that follows COVID-19 is also how lasting complaints after a vaccination get coded.
    _Disease("COVID-19", r"(?<!post-acute )covid|sars-cov|coronavirus", r"COVID"),
    _Disease("dengue", r"dengue", r"DENGUE|DF\b", live=_ALL),
    _Disease("diphtheria", r"diphtheri|corynebacterium", r"DT|TD|DPP|DIPHTHERIA|6VAX"),
    # Ervebo is live, but its virus is another one, with one protein of Ebola's.
    _Disease("Ebola", r"ebola", r"EBOLA|EBZR"),
    _Disease("Haemophilus infection", r"ha?emophilus", r"\w*HIB\b|HIBV|HBPV|HBHEPB|DTAPH\b|6VAX"),
    _Disease("hepatitis A", r"hepatitis a\b", r"HEP ?A"),
    _Disease("hepatitis B", r"hepatitis b\b", r"\w*HEP ?B|HEP\b(?! ?A)|HEPAB|DTPHEP|6VAX"),
    _Disease(
        "papillomavirus infection",
        r"papilloma ?vir|cervical dysplasia|cervix carcinoma|carcinoma of the cervix|smear cervix",
        r"HPV",
    ),
    _Disease("genital warts", r"genital warts", r"HPV[49X]|GARDASIL"),
    # Few doses are the live nasal spray, so one with no brand counts as not live.
    _Disease("influenza", r"\binfluenzal?\b(?![- ]like)", r"FLU|INFLUENZA\b|H5N1", live=r"FLUN|FLUMIST|FLUENZ\b"),
    _Disease("Japanese encephalitis", r"japanese", r"JEV|JAPANESE", live=r"LIVE|IMOJEV"),
    _Disease("Lyme disease", r"lyme|borreli|erythema migrans", r"LYME"),
    _Disease("measles", r"measles|morbillivirus|sclerosing panencephalitis", r"MEA|MER\b|MM(RV?)?\b", live=_ALL),
    _Disease("meningococcal disease", r"meningococc|neisseria", r"MEN|MNQ|MNC"),
    _Disease("mumps", r"mumps|rubulavirus", r"MUMPS|MUR?\b|MM(RV?)?\b", live=_ALL),
    _Disease("pertussis", r"pertussis|bordetella", r"DTA?P|TDAP|DPP|PER\b|PERTUSSIS|6VAX"),
    _Disease("plague", r"plague|yersinia", r"PLAGUE"),
    _Disease("pneumococcal disease", r"pneumococc|streptococcus (pneumoniae|test)", r"PNEUMO|PNC|PPV"),
    _Disease("polio", r"polio(?!sis)", r"POLIO|\w*IPV|OPV|6VAX", live=r"OPV|ORAL"),
    _Disease("rabies", r"rabies", r"RAB"),
    _Disease("rotavirus infection", r"rotavir", r"ROTAVIRUS|RV[15X]?\b", live=_ALL),
    _Disease("RSV infection", r"respiratory syncytial", r"RSV|RESPIRATORY SYNCYTIAL"),
    _Disease("rubella", r"rubella|rubivirus", r"RUB|MER\b|MUR\b|MMRV?\b", live=_ALL),
    # The virus of Jynneos lives, but cannot multiply in people.
    _Disease(
        "smallpox and mpox",
        r"smallpox|variola|monkey ?pox|\bmpox|orthopox",
        r"SMALL",
        live=r"^(?!.*(SMALLMNK|JYNNEOS|IMVA))",
    ),
    _Disease("vaccinia", r"vaccinia|vaccinatum|cow ?pox|autoinoculation", r"SMALL\b(?!.*(JYNNEOS|IMVA))", live=_ALL),
    _Disease("tetanus", r"tetanus", r"DT(?!OX)|TD|TTOX|TETANUS|6VAX"),
    _Disease("tick-borne encephalitis", r"tick-borne", r"TBE|TICK|FSME|SSEV|CEE\b"),
    _Disease("tuberculosis", r"tubercul|\bbcg|calmette", r"BCG", live=_ALL),
    _Disease("typhoid", r"(?<!para)typhoid|salmonell", r"TYP\b|TYPHOID|HEPATYP", live=r"LIVE|TY21A|VIVOTIF"),
    _Disease("chickenpox", r"varicella|zoster|post ?herpetic", r"VARICELLA(?!.ZOSTER)|VARCEL|MMRV", live=_ALL),
    _Disease(
        "shingles",
        r"zoster|post ?herpetic",
        r"ZOSTER|VARZOS",
        live=r"LIVE|ZOSTAVAX",
        unsure=r"^(?!.*(SHINGRIX|RECOMBINANT))",
    ),
    _Disease("chickenpox", r"varicella", r"ZOSTER LIVE|ZOSTAVAX", live=_ALL),
    _Disease("yellow fever", r"yellow fever", r"YELLOW FEVER|YF\b", live=_ALL),
)


def targets_of(vaccine_type: str | None, name: str | None) -> list[Target]:
    """The diseases that a vaccine prevents. A vaccine that is not specified has none.

    >>> [(target.disease, target.live) for target in targets_of("HEPAB", "HEP A + HEP B (TWINRIX)")]
    [('hepatitis A', False), ('hepatitis B', False)]
    """
    words = f"{vaccine_type or ''}: {name or ''}".upper()
    return [
        Target(disease.name, disease.terms, _is_live(disease, words))
        for disease in _DISEASES
        if re.search(rf"\b(?:{disease.vaccines})", words)
    ]


def _is_live(disease: _Disease, words: str) -> bool | None:
    if re.search(disease.live, words):
        return True
    return None if re.search(disease.unsure, words) else False
