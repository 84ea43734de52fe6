"""The benchmarks' own, model-written list of words whose loss or exchange changes a report's meaning.

It takes nothing from the product, so that it can show what the product's lists lack.
"""

import re
from collections import Counter

# Words joined by "=" mean the same. "Oh" and "im" are left out: in conversation they are no zero or route.
_KINDS = {
    "number": """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
        fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
        hundred thousand million point half quarter=quarters dozen double triple""",
    "ordinal": """first second third=thirds fourth=fourths fifth sixth seventh eighth ninth tenth eleventh
        twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth
        thirtieth""",
    "unit": """milligram=mg microgram=mcg gram=grams kilogram=kg=kilo=kilos milliliter=ml=cc=ccs liter=liters
        deciliter millimeter=mm centimeter=cm meter=meters milliequivalent=milliequivalents=meq
        millimole=millimoles=mmol unit=units=iu millicurie=millicuries percent pound=pounds ounce=ounces
        inch=inches degree=degrees mmhg joule=joules minute=minutes hour=hours day=days week=weeks
        month=months year=years""",
    "frequency": """once twice daily=qd nightly=qhs=bedtime weekly monthly yearly=annually hourly bid tid qid
        qod qam qpm prn""",
    "route": """po=oral=orally iv=intravenous=intravenously intramuscular=intramuscularly
        subcutaneous=subcutaneously=subq=subcu sublingual=sublingually topical=topically rectally inhaled
        intrathecal transdermal""",
    "negation": """no=not=non=none=never=nor=neither=without=cannot=cant=dont=doesnt=didnt=isnt=wasnt=arent\
=werent=hasnt=havent=hadnt=wont=wouldnt=couldnt=shouldnt=denies=denied=deny=nothing=nope""",
    "side": "left right bilateral=bilaterally unilateral ipsilateral contralateral",
    "opposite": """medial=medially lateral=laterally proximal=proximally distal=distally upper lower
        anterior=anteriorly posterior=posteriorly superior=superiorly inferior=inferiorly dorsal ventral volar
        internal external superficial deep ascending descending supine prone flexion extension abduction
        adduction inversion eversion varus valgus systolic diastolic benign malignant acute subacute chronic
        positive negative present absent normal abnormal regular irregular stable unstable remarkable
        unremarkable changed unchanged able unable symptomatic asymptomatic febrile afebrile typical atypical
        increase=increased=increases=increasing decrease=decreased=decreases=decreasing high low better worse
        mild moderate severe continue=continued discontinue=discontinued start=started stop=stopped
        preoperative postoperative male female""",
    "drug": """acetaminophen adderall advair advil albuterol aleve allegra allopurinol ambien amiodarone
        amitriptyline ancef aricept aspirin ativan atrovent augmentin bacitracin bactrim benadryl betadine
        buspar cardizem celebrex celexa cipro claritin clonidine clopidogrel codeine colace colchicine
        concerta coreg coumadin cozaar crestor cymbalta darvocet decadron demerol depakote diazepam digoxin
        dilantin dilaudid diltiazem diovan dopamine effexor epinephrine fentanyl flagyl flomax flonase
        flovent fosamax gabapentin glipizide glucophage glyburide haldol heparin humalog hydralazine
        hydrocodone ibuprofen imdur imitrex insulin keflex kenalog keppra klonopin lamictal lantus lasix
        levaquin levothyroxine lexapro lipitor lithium lopressor lortab lovenox lyrica meclizine metformin
        methadone methotrexate morphine motrin naprosyn naproxen neurontin nexium nitroglycerin norvasc
        oxycodone oxycontin paxil pepcid percocet phenergan phenobarbital plavix prevacid prilosec propofol
        protonix prozac reglan risperdal ritalin rocephin seroquel sertraline singulair spiriva
        spironolactone synthroid tamoxifen tegretol topamax toprol toradol tramadol trazodone tums tylenol
        ultram valium ventolin verapamil versed vicodin warfarin wellbutrin xanax zantac zestril zetia
        zithromax zocor zofran zoloft zosyn zyprexa zyrtec""",
}
_FACTS = {
    word: (kind, same) for kind, words in _KINDS.items() for same in words.split() for word in same.split("=")
}
_DRUG_STEM = re.compile(
    r"\w{2,}(?:pril|sartan|olol|dipine|statin|prazole|tidine|cillin|m[iy]cin|cycline|oxacin|azole|caine|pam"
    r"|zolam|semide|thiazide|[io]sone|olone|triptan|oxetine|pram|apine|parin|mab|tinib|vir|platin)$|ce[fp]a\w{4}"
)
_OPPOSED_PREFIX = re.compile(r"hyper|hypo|tachy|brady|non(?=\w{4})")
_COMPOUND = re.compile(r"\b(anter|poster|infer|super)o")  # "Anterolateral" is "anterior lateral".


def _facts(text):
    for word in _COMPOUND.sub(r"\1ior ", text.replace("all right", "")).split():
        if fact := _FACTS.get(word):
            yield fact
        elif _DRUG_STEM.match(word):
            yield "drug", word
        elif prefix := _OPPOSED_PREFIX.match(word):
            yield _FACTS["no"] if prefix[0] == "non" else ("opposite", prefix[0])


def meaning_change(said, written):
    """The kind of a fact that only one of two phrases has, or None."""
    ours, theirs = (Counter(_facts(text)) for text in (said, written))
    return next((kind for kind, _ in (ours - theirs) + (theirs - ours)), None)
