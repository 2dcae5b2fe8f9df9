import pytest

from vaersmine.sources.source import shared_targets
from vaersmine.sources.vaers.vaccines import targets_of

DTP = {"diphtheria", "tetanus", "pertussis"}


def diseases(targets):
    return {target.disease + {True: " (live)", False: "", None: " (may be live)"}[target.live] for target in targets}


@pytest.mark.parametrize(
    ("vaccine_type", "name", "expected"),
    [
        ("DTPPVHBHPB", "DTAP+IPV+HIB+HEPB (VAXELIS)", {*DTP, "polio", "Haemophilus infection", "hepatitis B"}),
        ("TDAP", "TDAP (BOOSTRIX)", DTP),
        ("TD", "TD ADSORBED (TENIVAC)", {"tetanus", "diphtheria"}),
        ("DTOX", "DIPHTHERIA TOXOIDS (NO BRAND NAME)", {"diphtheria"}),
        ("HEPA", "HEP A (HAVRIX)", {"hepatitis A"}),
        ("MER", "MEASLES + RUBELLA (MR-VAX II)", {"measles (live)", "rubella (live)"}),
        ("VARZOS", "ZOSTER (SHINGRIX)", {"shingles"}),
        ("VARZOS", "ZOSTER (NO BRAND NAME)", {"shingles (may be live)"}),
        ("FLU4", "INFLUENZA (SEASONAL) (FLUZONE QUADRIVALENT)", {"influenza"}),
        ("FLUN(H1N1)", "INFLUENZA (H1N1) (H1N1 (MONOVALENT) (MEDIMMUNE))", {"influenza (live)"}),
        ("IPV", "POLIO VIRUS, INACT. (IPOL)", {"polio"}),
        ("OPV", "POLIO VIRUS, ORAL (ORIMUNE)", {"polio (live)"}),
        ("TYP", "TYPHOID VI POLYSACCHARIDE (TYPHIM VI)", {"typhoid"}),
        ("TYP", "TYPHOID LIVE ORAL TY21A (VIVOTIF)", {"typhoid (live)"}),
        ("SMALL", "SMALLPOX (ACAM2000)", {"smallpox and mpox (live)", "vaccinia (live)"}),
        ("SMALLMNK", "SMALLPOX + MONKEYPOX (JYNNEOS)", {"smallpox and mpox"}),
        ("CHIK", "CHIKUNGUNYA LIVE (IXCHIQ)", {"chikungunya (live)"}),
        ("CHIK", "CHIKUNGUNYA (VIMKUNYA)", {"chikungunya"}),
        ("COVID19-2", "COVID19 (COVID19 (MODERNA BIVALENT))", {"COVID-19"}),
        ("RSV", "RSV (ABRYSVO)", {"RSV infection"}),
        ("UNK", "VACCINE NOT SPECIFIED (OTHER)", set()),
        ("RV5", None, {"rotavirus infection (live)"}),
    ],
)
def test_what_a_vaccine_prevents(vaccine_type, name, expected):
    assert diseases(targets_of(vaccine_type, name)) == expected


def test_a_type_or_group_is_live_if_any_member_is_and_prevents_what_all_of_them_do():
    ipol, orimune, kinrix = targets_of("IPV", None), targets_of("OPV", None), targets_of("DTAPIPV", None)
    assert diseases(shared_targets([ipol, kinrix])) == {"polio"}
    assert diseases(shared_targets([orimune, kinrix])) == {"polio (live)"}
