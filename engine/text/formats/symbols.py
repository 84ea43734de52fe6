"""Characters that are not what they are stored as: symbol fonts, and fields that Word draws itself."""

import re
from functools import cache

from reportlab.pdfbase.rl_codecs import RL_Codecs

from engine.text.formats.page import EQUATION, PAGE_NUMBER, UnreadableDocument, refusal

_SYMBOL = re.compile(r"symbol ?(mt|ps|std)?|standard symbols.*|euclid symbol", re.IGNORECASE)
_PICTORIAL = re.compile(
    r"wingdings|webdings|dingbats|sorts|marlett|mt extra|bookshelf symbol|^wp[ -]", re.IGNORECASE
)
_UNICODE_AFTER_ALL = ("opensymbol", "starsymbol")  # LibreOffice declares them as symbol fonts.
_PRIVATE = re.compile("[\ue000-\uf8ff]")
# The boxes, ticks and bullets of forms, a letterhead's telephone and envelope, and AutoCorrect's arrows.
_MEANINGS = {
    "wingdings": dict(
        zip(
            b"\x28\x2a\x4a\x4c\x6c\x6e\x6f\x70\x71\x72\x76\x78\x9f\xa7\xa8\xd8"
            b"\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea\xfb\xfc\xfd\xfe",
            "☎✉☺☹●■☐☐☐☐❖☒•▪☐➢←→↑↓←→↑↓✗✓☒☑",
            strict=True,
        )
    ),
    "wingdings 2": dict(zip(b"\x4f\x50\x51\x52\x53\x54\xa3", "✗✓☒☑☒☒☐", strict=True)),
}


def is_symbol_font(font: str, declared: bool = False) -> bool:
    """`declared` is whether the document's font table gives it the symbol character set."""
    if font.lower() in _UNICODE_AFTER_ALL:
        return False
    return declared or bool(_SYMBOL.fullmatch(font) or _PICTORIAL.search(font))


def drawn(text: str, font: str | None) -> str:
    """What `text` looks like in a symbol font, or with None in an ordinary one."""
    if font is not None:
        meanings = _symbol_font() if _SYMBOL.fullmatch(font) else _MEANINGS.get(font.lower(), {})
        text = "".join(_drawn_letter(letter, font, meanings) for letter in text)
    text = text.replace("\uf0b7", "•").replace("\uf0a7", "▪")  # Bullets, pasted without their fonts.
    if found := _PRIVATE.search(text):
        raise refusal(
            f"a symbol (U+{ord(found[0]):X}) that only one font can show", "Retype it in an ordinary font"
        )
    return text


def bullet(text: str, font: str | None) -> str:
    """Unlike a symbol in a sentence, an unknown bullet means nothing."""
    try:
        return "◦" if text.strip() == "o" else drawn(text, font)
    except UnreadableDocument:
        return "•"


def field_text(instruction: str, in_margin: bool) -> str | None:
    """What a field shows, or None if that is its stored result."""
    name, _, rest = " ".join(instruction.split()).partition(" ")
    match name.upper():
        case "PAGE" | "NUMPAGES" | "SECTIONPAGES" if in_margin:
            return PAGE_NUMBER
        case "SYMBOL" if code := re.match(r"0[xX]([\da-fA-F]{1,4})\b|(\d{1,5})\b", rest):
            named = re.search(r'\\f *(?:"([^"]+)"|(\S+))', rest)
            if not named:
                raise refusal("a SYMBOL field that names no font", "Type the symbol itself")
            number, font = int(code[1], 16) if code[1] else int(code[2]), named[1] or named[2]
            if is_symbol_font(font):
                return drawn(chr(number), font)
            return drawn(bytes([number]).decode("cp1252") if number < 256 else chr(number), None)
        case "MACROBUTTON" | "GOTOBUTTON":
            return rest.partition(" ")[2]
        case "EQ":
            raise refusal(*EQUATION)
        case "AUTONUM" | "AUTONUMLGL" | "AUTONUMOUT" | "LISTNUM" | "SYMBOL" | "FORMCHECKBOX":
            raise refusal(f"a field ({name.upper()}) whose text is not stored", "Type what it shows")
    return None


def form_text(checked: bool | None, choices: list[str], chosen: int) -> str | None:
    """What a form's check box or drop-down list shows. None for any other field."""
    if checked is not None:
        return "☒" if checked else "☐"
    return choices[chosen] if choices else None


def _drawn_letter(letter: str, font: str, meanings: dict[int, str]) -> str:
    code = ord(letter) - 0xF000 if "\uf000" <= letter <= "\uf0ff" else ord(letter)
    if code > 0xFF or code <= 0x20 or letter == "\xa0":
        return chr(code)
    if code not in meanings:
        raise refusal(f"a symbol in the font {font} (code {code})", "Retype it in an ordinary font")
    return meanings[code]


@cache
def _symbol_font() -> dict[int, str]:
    RL_Codecs.register()
    meanings = {code: bytes([code]).decode("symbol", "ignore") for code in range(0x21, 0x100)}
    meanings |= {0x2D: "-", 0x2A: "*", 0x44: "Δ", 0x57: "Ω", 0x6D: "µ", 0x7E: "~"}
    meanings |= dict(zip(b"\xd2\xd3\xd4\xe2\xe3\xe4", "®©™®©™", strict=True))
    del meanings[0xB5]  # The code of µ elsewhere, so programs show it as either µ or ∝.
    return {code: letter for code, letter in meanings.items() if letter}
