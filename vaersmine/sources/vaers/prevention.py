"""What each vaccine prevents, and whether it is live.

Vaccines are told by the words of their VAX_TYPE and VAX_NAME, so a new brand or combination needs no new row.
"""

import re
from typing import NamedTuple

from vaersmine.sources.source import Target

_ALL, _NONE, _UNBRANDED = "", "(?!)", "NO BRAND|UNKNOWN"


class _Disease(NamedTuple):
    name: str
    terms: str
    vaccines: str  # Matches from the start of a word.
    live: str = _NONE  # Which of those are live.
    unsure: str = _NONE  # Which may as well be live as not.


_DISEASES = (
    _Disease("adenovirus infection", r"adenovir", r"ADEN", live=_ALL),
    _Disease("anthrax", r"anthrax|anthracis", r"ANTH"),
    _Disease("chikungunya", r"chikungunya", r"CHIK", live=r"LIVE|IXCHIQ", unsure=_UNBRANDED),
    _Disease("cholera", r"cholera|vibrio", r"CHOL", live=r"LIVE|VAXCHORA", unsure=_UNBRANDED),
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
