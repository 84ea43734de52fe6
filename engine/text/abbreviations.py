"""How units, signs and abbreviations are said, likeliest first."""

# The first way is the plural; "|" parts the ways.
UNITS = {
    "mg": "milligrams|milligram",
    "mcg": "micrograms|microgram|mikes",
    "g": "grams|gram",
    "gm": "grams|gram",
    "kg": "kilograms|kilogram|kilos",
    "ng": "nanograms|nanogram",
    "mL": "milliliters|milliliter|ml|mils",
    "dL": "deciliters|deciliter",
    "L": "liters|liter",
    "cc": "cc|c c's|cc's",
    "cm": "centimeters|centimeter",
    "mm": "millimeters|millimeter",
    "mmHg": "millimeters of mercury|millimeters mercury",
    "mEq": "milliequivalents|milliequivalent",
    "mmol": "millimoles|millimole",
    "mCi": "millicuries|millicurie",
    "cGy": "centigray",
    "Gy": "gray",
    "Hz": "hertz",
    "MHz": "megahertz",
    "msec": "milliseconds|millisecond",
    "ms": "milliseconds|millisecond",
    "sec": "seconds|second",
    "min": "minutes|minute|min",
    "hr": "hours|hour",
    "hrs": "hours|hour",
    "lb": "pounds|pound",
    "lbs": "pounds|pound",
    "oz": "ounces|ounce",
    "bpm": "bpm|beats per minute",
}

# These are units wherever they stand. The others are units only after a number.
ALWAYS_UNITS = frozenset({"mg", "mcg", "kg", "ml", "cm", "mm", "mmhg", "meq", "lbs", "mci", "mmol"})

SIGNS = {
    "%": "percent",
    "+": "plus",
    "#": "number",
    "&": "and",
    "°": "degrees",
    "=": "equals|",
    "<": "less than",
    ">": "greater than",
    "≤": "less than or equal to",
    "≥": "greater than or equal to",
    "±": "plus or minus",
    "@": "at",
    "×": "by|times",
}

# A period after one of these ends no sentence.
TITLES = {
    "Dr": "doctor",
    "Drs": "doctors",
    "Mr": "mister",
    "Mrs": "missus",
    "Ms": "miss|ms",
    "St": "saint|st",
    "vs": "versus",
    "approx": "approximately",
}

# Keys are in lower case, without periods. "daily" is what a spoken "q d" is written as.
PHRASES = {
    "bid": "bid|twice a day",
    "tid": "tid|three times a day",
    "qid": "qid|four times a day",
    "prn": "prn|as needed",
    "po": "po|by mouth",
    "qd": "qd|q day|q daily",
    "qod": "qod|every other day",
    "qhs": "qhs|at bedtime",
    "qam": "qam|q am",
    "qpm": "qpm|q pm",
    "daily": "daily|q day|qd|q daily",
    "y/o": "y o|year old",
    "h/o": "h o|history of",
    "s/p": "s p|status post",
    "c/o": "c o|complains of",
    "r/o": "r o|rule out",
    "f/u": "f u|follow up",
    "w/o": "without",
    "and/or": "and or",
    "etc": "etc|et cetera",
    "jr": "jr|junior",
    "ii": "ii|two",
    "iii": "iii|three",
    "vi": "vi|six",
    "vii": "vii|seven",
    "viii": "viii|eight",
    "xii": "xii|twelve",
    "iv": "iv|four",
}
