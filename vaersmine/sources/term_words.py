"""The kind of a term, from the words of its name. In doubt it is `clinical`: to bury an illness is the costly mistake.

A name's last word mostly says what it is ("Hernia repair", "Catheter site pain"), so those rules are trusted. Rules on
other words ("Biopsy skin") yield to any word of illness.
"""

import re

from vaersmine.names import fold


def _any(words: str) -> str:
    """A pattern for any of these whole words. `_` stands for a space, and `*` for any letters."""
    return r"\b(?:" + "|".join(words.split()).replace("_", " ").replace("*", "[a-z]*") + r")\b"


_ILLNESS = re.compile(
    _any("""
    *ache *algia *emia *itis *oma *osis *pathy *penia *plegia *rrhage *rrhoea *toxicity *uria ^blood_in
    abnormalit(y|ies) abscess allergy anxiety atrophy barrier bleeding blister burn calculus cancer carrier clot cyst
    damage death defect deficiency dependence discharge discomfort disease disorder dysfunction embolism erosion
    erythema failure fever fistula flow fluctuation hernia hypersensitivity hypertension hypotension inadequately
    incompatibility incontinence infection inflammation injury insufficiency intolerance irritation leak leakage
    lesion loss malfunction marks mass neoplasm o?edema obstruction occlusion odour overload pain perforation phobia
    poisoning prolapse pruritus rash reaction rejection resistance retention rupture scar seizure sensation sepsis
    shock sickness site stasis swelling syndrome thrombus tumour ulcer uncontrolled wound
    """)
)
# After these words, a test or a treatment is only the setting of an illness: "Fear of injection", "Impaired self-care".
_SETTING = re.compile(
    _any("""
    abnormal after anomalous associated complications? congenital decreased delayed dependence_on dependent difficult
    due_to during failed fear following impaired incomplete increased induced intolerance_to labile poor post
    premature reaction_to reduced related_to sensation_of spontaneous traumatic
    """)
)

_EMPTY = re.compile(
    r"^no (adverse|reaction)|^unevaluable |^adverse (drug )?(event|reaction)( following immuni[sz]ation)?$"
    r"|^nonspecific reaction$|^therapeutic response unexpected$|^(sick|death of) relative$|tobacco user$"
    r"|^not coded$"
)
_FAILURE = re.compile(
    r"^(vaccination|vaccine|treatment|therapy) failure$|\b(device|drug|product) ineffective|responder$"
    r"|^vaccine breakthrough|^(no|loss of|absence of immediate) (therapeutic|treatment) response$"
    r"|^(drug|therapeutic)( product)? (effect|response) (decreased|delayed|incomplete|less than|shortened|variable)"
)
_EXPOSURE = re.compile(
    r"^((accidental|drug|environmental|fo?etal|maternal|occupational|paternal|vaccine) )?exposure\b(?! keratitis)"
    r"|^pregnancy( test( urine)? positive)?$|^(live birth|delivery|breast feeding|normal newborn)$"
)
_ERROR = re.compile(
    r"(?<!refractive )\berror$|\b(issue|underdose|tampering|noncompliance|product misuse|off label use)$"
    r"|^(?!intentional ).*overdose$|^(oral administration complication|procedural failure)$"
    r"|^(wrong|incorrect|expired|recalled|intercepted|counterfeit|contraindicat\w+|interchange|refusal of) "
    r"|\b(administered|dispensed|dose omission|unapproved indication|inappropriate schedule|course of vaccination)\b"
    r"|\b(aseptic technique|single-use|out of specification|poor quality (device|drug|product))\b"
    r"|^(product|device) (failure|leakage|malfunction|occlusion|odour)"
    r"| not performed$|dose missed$|^lack of .* rotation$|^therapy (cessation|change|interrupted)$"
)
_PRODUCT_FAULT = re.compile(r"^(suspected )?(product|device|syringe|needle) (?!related|induced|emboli)")

_NOTHING_FOUND = re.compile(r" (normal|negative|undetectable|no organisms observed|below assay limit)$")
_FOUND = re.compile(
    " "
    + _any("""
    abnormal abnormality absent agglutination altered biphasic changes? decreased depression detectable detected
    elevation false_positive fluctuation high identified immeasurable increased inversion irregular isolated low
    murmur palpable peaked positive present prolongation prolonged reduced resistant shortened
    (above|below)_therapeutic
    """)
    + "$"
)
_TEST_LAST = re.compile(
    _any(r"""
    *cytology *electrophoresis *histochemistry *phenotyping analysis antibod(y|ies) antigen(_\d+)? assay assessment
    auscultation autopsy binding_capacity_\w+ bone_density capacity chain_reaction clearance concentration count
    crossmatch culture differential dna evaluation evoked_response examination fraction gap grouping histology
    hybridi[sz]ation imaging index investigation(_result)? lumbar_puncture markers? measurement monitoring morphology
    panel percentage platelet_aggregation potentials procedure_artifact profile rate ratio rna saturation scale score
    screen screening sequencing serology stud(y|ies) survey tests? tit(re|er) typing width (?<!fluid_)load
    (?<!sensory_)level (airway|arterial|partial|venous|wedge)_pressure
    (bleeding|coagulation|prothrombin|thrombin|thromboplastin|venom)_time
    (cell|expiratory|fluid|platelet|tidal)_volume (complement|enzyme)_activity (gram|schiff)_stain
    (iodine|thyroid)_uptake
    """)
    + "$"
)
_SUBSTANCE_LAST = re.compile(
    _any(r"""
    *(?<!dise)(?<!ph)(?<!cre)(?<!rele)(?<!\bb)(?<!\bc)ase *albumin *ases(?<!metastases)(?<!diseases) *cholesterol
    *globin *globulins? *protein *trophin *tropin ammonia base_excess bilirubin bilirubin_conjugated calprotectin
    carbon_dioxide carnitine ceruloplasmin cortisol creatinine dimer enzymes? ferritin fibrin fibrinogen ha?ematocrit
    histamine hormones? lipids lymphocytes o?estradiol occult_blood pco2 peptide po2 procalcitonin progesterone
    protein_(c|s|total) renin testosterone thyroxine transferrin tri-iodothyronine troponin(_[it])?
    vitamin_[a-k]\d?\d? (?<!residual_)urine (complement|coagulation)_factor(_\w\w?)? (growth|rheumatoid)_factor
    """)
    + r"( (free|total|uptake|csf|blood))?$|^(body (height|temperature)|weight|grip strength|breath sounds)$"
    r"|^(calcium ionised|oxygen consumption|sinus rhythm|carotid pulse)$"
)
_TEST_ANYWHERE = re.compile(
    "^"
    + _any("barium blood csf culture ph red_blood_cells? serum smear urinary_(casts|sediment) urine white_blood_cells?")
    + r"|^aspiration (bone|bursa|joint|pleural)|"
    + _any("*gram *graphy *(?<!sym)metry *(?<!auto)scopy biopsy doppler imaging resonance scan test ultrasound x-ray")
)
_CARE_LAST = re.compile(
    _any("""
    *cauteri[sz]ation *therapy *vaccination ablation acupuncture adhesiolysis administration amputation anastomosis
    application bed_rest bypass cardiac_telemetry cardioversion care cautery chiropractic coni[sz]ation consultation
    curettage debridement decompression decortication defibrillation drainage enema evacuation excision exploration
    extraction fertili[sz]ation graft hospitali[sz]ation immobili[sz]ation immuni[sz]ation implant implantation
    infusion intervention intussusception_reduction irrigation lavage ligation management manipulation nerve_block
    nutrition observation operation oxygenation pacing packing peritoneal_shunt placement procedure prophylaxis
    quarantine reconstruction rehabilitation removal repair replacement resection resuscitation sampling
    stabili[sz]ation supplementation support surgery thrombolysis transfusion transplant transplantation treatment
    user venipuncture ventilation ventilator wound_closure (?<!cord_)insertion
    (?<!scleral_)(?<!conjunctival_)injection (ca?esarean)_section (external|fracture|internal)_fixation
    (ex|in)tubation (forceps|extractor)_delivery (general|local|spinal)_ana?esthesia
    (hepatic|splenic|therapeutic)_(aspiration|emboli[sz]ation) (magnetic|nerve|brain)_(neuro)?stimulation
    """)
    + "$"
)
_CARE_ANYWHERE = re.compile(
    _any("*(?<!ana)tomy *plasty *pexy *(?<!ma)desis *rrhaphy *centesis *pheresis *dialysis *tripsy catheteri[sz]ation")
    + r"|^(prophylaxis|removal of) "
)
_AMISS = re.compile(_any("abnormal decreased elevated increased poor positive resistant shift"))
_ORGAN_CLASS = re.compile(r"^(?!general).*disorders|^infections|^neoplasms")


def kind_of_term(term: str, soc: str | None = None) -> str:
    """One of `TERM_KINDS`, from a term's name and, where there is a dictionary, its system organ class.

    >>> [kind_of_term(term) for term in ("Myocarditis", "Troponin increased", "Troponin", "PRODUCT STORAGE ERROR")]
    ['clinical', 'result', 'test', 'error']
    """
    name, soc = fold(term), fold(soc or "")
    if _EMPTY.search(name):
        return "empty"
    if _FAILURE.search(name):
        return "failure"
    if _EXPOSURE.search(name):
        return "exposure"
    if soc == "product issues" or _is_error(name):
        return "error"
    if soc == "surgical and medical procedures":
        return "test"
    if soc == "investigations":
        return "result" if _FOUND.search(name) or (_AMISS.search(name) and not _is_test(name)) else "test"
    return "clinical" if _ORGAN_CLASS.search(soc) else _test_or_result(name)


def names_a_failure(term: str) -> bool:
    """Whether a term is a `failure` by its words alone, whatever the product."""
    return bool(_FAILURE.search(fold(term)))


def is_about_handling(term: str) -> bool:
    """Whether a term is an `error` or `empty`, and so says nothing of how the patient fared."""
    name = fold(term)
    return bool(_EMPTY.search(name)) or _is_error(name)


def _is_error(name: str) -> bool:
    return bool(_ERROR.search(name) or (_PRODUCT_FAULT.search(name) and not _tells_of_illness(name)))


def _test_or_result(name: str) -> str:
    name = name.replace(" site unspecified", "")
    if found := _FOUND.search(name):
        tested = name[: found.start()]
        positive = found[0] == " positive" and not _tells_of_illness(tested)
        return "result" if positive or _is_test(tested) or _is_care(tested) else "clinical"
    if nothing := _NOTHING_FOUND.search(name):
        tested = name[: nothing.start()]
        return "test" if _is_test(tested) or not _tells_of_illness(tested) else "clinical"
    return "test" if _is_test(name) or _is_care(name) else "clinical"


def _is_test(name: str) -> bool:
    if _TEST_LAST.search(name):
        return name.endswith(" test") or not _SETTING.search(name)
    return bool(_SUBSTANCE_LAST.search(name) or _TEST_ANYWHERE.search(name)) and not _tells_of_illness(name)


def _is_care(name: str) -> bool:
    if _CARE_LAST.search(name):
        return not _SETTING.search(name)
    return bool(_CARE_ANYWHERE.search(name)) and not _tells_of_illness(name)


def _tells_of_illness(name: str) -> bool:
    return bool(_ILLNESS.search(name) or _SETTING.search(name))
