"""Words that show what a number beside them is."""

from engine.report.pieces import word_set


def _with_plurals(words: str) -> frozenset[str]:
    return frozenset(word + ending for word in words.split() for ending in ("", "s"))


DOSE_UNITS = _with_plurals(
    "milligram microgram gram unit milliequivalent milliliter millimole mg mcg g ml cc meq mike mil"
) | word_set("u iu mL mEq cc's")
MEASURES = DOSE_UNITS | _with_plurals(
    "millimeter centimeter meter kilogram kilo liter pound ounce degree millicurie joule volt beat calorie"
) | word_set("mm cm kg percent french gauge inch inches foot feet mmHg")  # fmt: skip
TIME_UNITS = _with_plurals("second minute hour day week month year night")
UNITS = MEASURES | TIME_UNITS

DOSE_FORMS = _with_plurals("tablet tab capsule cap pill puff drop spray dose vial injection") | word_set(
    "patch patches suppository suppositories"
)
DIRECTIONS = word_set("po p by daily bid b tid t qid q qd qhs prn twice once every")
COUNTED = DOSE_FORMS | _with_plurals(
    "port trocar screw needle catheter drain stent incision sheath bag syringe plate pin anchor cannula tube "
    "portal nodule polyp lesion stone cyst clip wire balloon"
)

# Three digits said in pairs ("one twenty") are usual after these.
MEASURED = word_set(
    "pressure bp pulse rate weight weighs weighed temperature temp fever sodium chloride glucose sugar "
    "sugars cholesterol ldl triglycerides platelets count systolic diastolic over room height phosphatase"
)

SUTURES = word_set(
    "vicryl monocryl prolene nylon silk chromic pds ethibond ethilon dexon maxon polysorb nurolon tycron "
    "fiberwire gut catgut plain undyed suture sutures stitch stitches ties tie interrupted running "
    "absorbable subcuticular biosyn novafil surgilon mersilene"
)
