import pytest

from vaersmine.names import NameSearch, fold


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("COVID-19", "covid19"),
        ("Guillain-Barre", "guillain barré"),
        ("Sjögren's syndrome", "sjogrens syndrome"),
        ("Bell’s palsy", "bell's palsy"),
        ("Haemorrhage", "hemorrhage"),
        ("Anaemia", "anemia"),
        ("Hypoaesthesia", "hypoesthesia"),
        ("Diarrhoea", "diarrhea"),
        ("Dyspnoea", "dyspnea"),
        ("Oedema", "edema"),
        ("Œdema", "edema"),
        ("Lymphoedema", "lymphedema"),
        ("Angiooedema", "angioedema"),
        ("Gastrooesophageal reflux", "gastroesophageal reflux"),
        ("Gastro-oesophageal reflux", "gastroesophageal reflux"),
        ("Foetal death", "fetal death"),
        ("Faeces discoloured", "feces discolored"),
        ("Melaena", "melena"),
        ("Caesarean section", "cesarean section"),
        ("Coeliac disease", "celiac disease"),
        ("Abnormal behaviour", "abnormal behavior"),
        ("Generalised rash", "generalized rash"),
        ("Paralysed", "paralyzed"),
        ("Goitre", "goiter"),
        ("Leucopenia", "leukopenia"),
    ],
)
def test_two_ways_to_write_a_name_find_each_other(one, other):
    assert NameSearch(["Rash", one]).find(other).exact == [1]
    assert NameSearch(["Rash", other]).find(one).exact == [1]
    assert fold(one) != fold(other)  # In data and settings they stay two names.


@pytest.mark.parametrize(
    ("typed", "name", "held"),
    [
        ("diarrho", "Diarrhoea", True),
        ("seiz", "Seizure", True),
        ("covid-19", "COVID19 (COVID19 (BRAND))", True),
        ("hepb", "HEP B (BRAND)", True),
        ("toe", "Temperature", False),
        ("aero", "Sclerosis", False),
        ("flu", "Cancer of lung", False),
        ("+", "Rash", False),
        (".*", "Rash", False),
    ],
)
def test_a_part_of_a_name(typed, name, held):
    assert bool(NameSearch([name]).find(typed).holding) == held
