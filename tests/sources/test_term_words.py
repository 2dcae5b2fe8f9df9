import pytest

from vaersmine.sources.term_words import kind_of_term

EXAMPLES = {
    "clinical": ["Myocarditis", "Death", "Injection site pain", "Mobility decreased", "Abnormal behaviour"],
    "result": ["Troponin increased", "Electrocardiogram abnormal", "Hepatitis C antibody positive"],
    "test": ["Chest X-ray", "Blood sodium normal", "Intensive care", "Appendicectomy", "Lipase", "Hernia repair"],
    "error": ["Product storage error", "Incorrect dose administered", "Syringe issue"],
    "exposure": ["Exposure during pregnancy"],
    "failure": ["Vaccination failure", "Drug ineffective"],
    "empty": ["No adverse event", "Unevaluable event"],
}
# Each has a word or an ending of a test, a treatment, an error or a failure.
ILLNESSES_IN_DISGUISE = [
    *("Serum sickness", "Blood blister", "Facial asymmetry", "Head titubation", "Fear of injection", "Cardiac failure"),
    *("Device related infection", "Inborn error of metabolism", "Triple negative breast cancer", "Liver metastases"),
    *("Biopsy site haemorrhage", "Exposure keratitis", "Intentional overdose", "Kawasaki's disease", "Sensory level"),
    *("Shoulder injury related to vaccine administration", "Normal pressure hydrocephalus", "Impaired self-care"),
]


@pytest.mark.parametrize("kind", EXAMPLES)
@pytest.mark.parametrize("written", [str, str.upper])
def test_the_words_of_a_name_give_its_kind(kind, written):
    assert {term: kind_of_term(written(term)) for term in EXAMPLES[kind]} == dict.fromkeys(EXAMPLES[kind], kind)


def test_an_illness_that_sounds_like_something_else_is_clinical():
    assert [term for term in ILLNESSES_IN_DISGUISE if kind_of_term(term) != "clinical"] == []


@pytest.mark.parametrize(
    ("term", "soc", "kind"),
    [
        ("Zorbin", "Investigations", "test"),
        ("Zorbin increased", "Investigations", "result"),
        ("Zorbing", "Surgical and medical procedures", "test"),
        ("Zorb cracked", "Product issues", "error"),
        ("Zorb graft", "Skin and subcutaneous tissue disorders", "clinical"),
        ("Drug ineffective", "General disorders and administration site conditions", "failure"),
    ],
)
def test_the_system_organ_class_settles_what_the_words_cannot(term, soc, kind):
    assert kind_of_term(term, soc) == kind
