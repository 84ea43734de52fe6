"""DOCX and RTF files read as Word shows them with changes accepted, or are refused by name."""

import io
import zipfile

import docx
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches
from PIL import Image

from engine.errors import EarmarkError
from engine.text.files import TEXT_SUFFIXES, read_text, text_of

NAMESPACES = (
    f'{nsdecls("w", "m", "wp", "a", "r")} xmlns:v="urn:schemas-microsoft-com:vml" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    'xmlns:o="urn:schemas-microsoft-com:office:office"'
)
SUPER, SUB = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'
SYMBOL = '<w:rFonts w:ascii="Symbol" w:hAnsi="Symbol"/>'
WHO = 'w:id="1" w:author="Lee"'
STYLES = "".join(
    f'<w:style w:type="{kind}" w:styleId="{name}"><w:name w:val="{name}"/>{settings}</w:style>'
    for kind, name, settings in [
        ("character", "Prompt", "<w:rPr><w:vanish/></w:rPr>"),
        ("character", "Hint", '<w:basedOn w:val="Prompt"/>'),
        ("character", "Greek", f"<w:rPr>{SYMBOL}</w:rPr>"),
        ("character", "Power", f"<w:rPr>{SUPER}</w:rPr>"),
        ("paragraph", "Stopped", "<w:rPr><w:strike/></w:rPr>"),
    ]
)
LISTS = (
    '<w:abstractNum w:abstractNumId="90">'
    + "".join(
        f'<w:lvl w:ilvl="{at}"><w:start w:val="1"/><w:numFmt w:val="{form}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for at, (form, text) in enumerate(
            [("decimal", "%1."), ("lowerLetter", "%1%2)"), ("upperRoman", "%3."), ("aiueo", "%4")]
        )
    )
    + '</w:abstractNum><w:num w:numId="90"><w:abstractNumId w:val="90"/></w:num>'
    '<w:num w:numId="91"><w:abstractNumId w:val="90"/>'
    '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num>'
)


def elements(xml):
    return list(parse_xml(f"<w:body {NAMESPACES}>{xml}</w:body>"))


def r(text, look=""):
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def p(*parts, settings=""):
    runs = "".join(part if part.startswith("<") else r(part) for part in parts)
    return f"<w:p><w:pPr>{settings}</w:pPr>{runs}</w:p>"


def item(text, level=0, listed=90, mark=""):
    number = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{listed}"/></w:numPr>'
    return p(text, settings=f"{number}<w:rPr>{mark}</w:rPr>")


def styled(name):
    return f'<w:rStyle w:val="{name}"/>'


def deleted(text):
    return f"<w:del {WHO}><w:r><w:delText>{text}</w:delText></w:r></w:del>"


def sym(font, code):
    return f'<w:r><w:sym w:font="{font}" w:char="{code}"/></w:r>'


def field(instruction, result=None, form="", inner=""):
    mark = '<w:r><w:fldChar w:fldCharType="{}">{}</w:fldChar></w:r>'.format
    shown = "" if result is None else mark("separate", "") + r(result)
    code = f'<w:r><w:instrText xml:space="preserve"> {instruction} </w:instrText></w:r>'
    return mark("begin", form and f"<w:ffData>{form}</w:ffData>") + code + inner + shown + mark("end", "")


def cell(content, settings=""):
    return f"<w:tc><w:tcPr>{settings}</w:tcPr>{content if content.startswith('<') else p(content)}</w:tc>"


def row(*cells, settings=""):
    inside = "".join(each if each.startswith("<w:tc>") else cell(each) for each in cells)
    return f"<w:tr><w:trPr>{settings}</w:trPr>{inside}</w:tr>"


def table(*rows):
    return f"<w:tbl><w:tblPr/>{''.join(rows)}</w:tbl>"


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def word_file(body):
    document = docx.Document()
    document.element.body[:0] = elements(body)
    document.styles.element.extend(elements(STYLES))
    definition, *lists = elements(LISTS)
    document.part.numbering_part.element.insert(0, definition)
    document.part.numbering_part.element.extend(lists)
    note = p("<w:r><w:footnoteRef/></w:r>", " Not with food.")
    notes = f'<w:footnotes {NAMESPACES}><w:footnote w:id="5">{note}</w:footnote></w:footnotes>'
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml.footnotes+xml"
    part = Part(PackURI("/word/footnotes.xml"), kind, notes.encode(), document.part.package)
    document.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    return saved(document)


BOX = f"<w:txbxContent>{p('ALLERGIES: None.')}</w:txbxContent>"
UNDERLINED = '<w:u w:val="single"/>'
WORD = {
    "a typist's signs": (p("K ", r(">", UNDERLINED), " 5, ", r("Na > 9", UNDERLINED)), "K ≥ 5, Na > 9"),
    "inserted symbols": (p("50 ", sym("Symbol", "F06D"), "g ", sym("Symbol", "F0A3"), " 5"), "50 µg ≤ 5"),
    "the Symbol font": (p("50 ", r("m", SYMBOL), "g ", r("³", SYMBOL), " 5"), "50 µg ≥ 5"),
    "Symbol by style": (p("50 ", r("\uf06d", styled("Greek")), "g ", r("b", styled("Greek"))), "50 µg β"),
    "a Unicode font": (p("50 ", r("m", '<w:rFonts w:ascii="Segoe UI Symbol"/>'), "g"), "50 mg"),
    "a font for headings": (p(r("PLAN", '<w:rFonts w:ascii="Calibri (Headings)"/>')), "PLAN"),
    "a symbol field": (p("50 ", field(r'SYMBOL 109 \f "Symbol" \s 12'), "g"), "50 µg"),
    "tick boxes": (p(sym("Wingdings", "F0FE"), " No ", sym("Wingdings", "F0A8"), " Yes"), "☑ No ☐ Yes"),
    "tracked changes": (p("Dose ", deleted("1"), f"<w:ins {WHO}>{r('2')}</w:ins>", "0 mg"), "Dose 20 mg"),
    "a deleted insertion": (p("Has ", f"<w:ins {WHO}>{deleted('no')}</w:ins>", "pain"), "Has pain"),
    "a move": (
        p(
            f"<w:moveFrom {WHO}>{r('no ')}</w:moveFrom>",
            "fever, ",
            f"<w:moveTo {WHO}>{r('no ')}</w:moveTo>",
            "pain",
        ),
        "fever, no pain",
    ),
    "joined paragraphs": (p("No ", settings=f"<w:rPr><w:del {WHO}/></w:rPr>") + p("pain"), "No pain"),
    "former formatting": (p(r("no", f"<w:rPrChange {WHO}><w:rPr><w:vanish/></w:rPr></w:rPrChange>")), "no"),
    "wrappers": (
        "<w:sdt><w:sdtContent>"
        + p(
            f"<w:sdt><w:sdtContent><w:ins {WHO}>{r('no ')}</w:ins></w:sdtContent></w:sdt>",
            f'<w:hyperlink><w:smartTag w:element="a"><w:smartTag w:element="b">{r("chest")}'
            "</w:smartTag></w:smartTag></w:hyperlink>",
            f'<w:fldSimple w:instr="REF a">{r(" pain")}</w:fldSimple>',
        )
        + "</w:sdtContent></w:sdt>",
        "no chest pain",
    ),
    "nested fields": (p(field("IF", "She", inner=field("MERGEFIELD Sex", "F")), " is well"), "She is well"),
    "form fields": (
        p(
            field("FORMCHECKBOX", form='<w:checkBox><w:default w:val="0"/><w:checked/></w:checkBox>'),
            field("FORMCHECKBOX", form='<w:checkBox><w:default w:val="0"/></w:checkBox>'),
            field(
                "FORMDROPDOWN",
                form='<w:ddList><w:result w:val="1"/><w:listEntry w:val="left"/><w:listEntry w:val="right"/>'
                "</w:ddList>",
            ),
        ),
        "☒☐right",
    ),
    "a text box": (
        p(
            "Well.",
            f'<w:r><mc:AlternateContent><mc:Choice Requires="wps"><w:drawing><wp:anchor>{BOX}</wp:anchor>'
            f"</w:drawing></mc:Choice><mc:Fallback><w:pict>{BOX}</w:pict></mc:Fallback></mc:AlternateContent></w:r>",
        ),
        "Well.\nALLERGIES: None.",
    ),
    "hidden": (p("A ", r("x ", "<w:vanish/>"), r("y ", styled("Hint")), r("B", "<w:webHidden/>")), "A B"),
    "unhidden": (p(r("no", styled("Prompt") + '<w:vanish w:val="0"/>'), " pain"), "no pain"),
    "struck": (p(r("left ", "<w:strike/>"), r("both ", "<w:dstrike/>"), "right"), "right"),
    "struck by style": (
        p("Lasix", r("Coreg", '<w:strike w:val="0"/>'), settings='<w:pStyle w:val="Stopped"/>'),
        "Coreg",
    ),
    "powers": (p("10", r("3", SUPER), " 10", r("-", SUPER), r("6", styled("Power")), "/L"), "10³ 10⁻⁶/L"),
    "a raised power": (p("10", r("9", '<w:position w:val="6"/>')), "10⁹"),
    "ordinals": (
        p("1", r("s", SUPER), r("t", SUPER), " 37", r("o", SUPER), "C 2", r("n", SUPER)),
        "1st 37°C 2^n",
    ),
    "subscripts": (p("SpO", r("2", SUB), " HbA", r("1c", SUB)), "SpO₂ HbA1c"),
    "capitals": (p(r("plan: 5 µg", "<w:caps/>")), "PLAN: 5 µG"),
    "hyphens": (
        p("5", "<w:r><w:noBreakHyphen/></w:r>", "10 hyper", "<w:r><w:softHyphen/></w:r>", "tension"),
        "5-10 hypertension",
    ),
    "breaks": (p("5", "<w:r><w:tab/></w:r>", "6", '<w:r><w:br w:type="page"/></w:r>', "7"), "5\t6\n7"),
    "lists": (
        item("A")
        + item("B", 1)
        + item("C", 1)
        + item("D", 2)
        + item("E")
        + item("F", 1)
        + item("G", listed=91),
        "1. A\n1a) B\n1b) C\nI. D\n2. E\n2a) F\n7. G",
    ),
    "a deleted item": (item("A") + item(deleted("B"), mark=f"<w:del {WHO}/>") + item("C"), "1. A\n2. C"),
    "a hidden item": (item(r("A", "<w:vanish/>"), mark="<w:vanish/>") + item("B"), "1. B"),
    "lists by style": (
        "".join(
            p("A", settings=f'<w:pStyle w:val="List{name}"/>') for name in ("Number", "Bullet", "Number")
        ),
        "1. A\n• A\n2. A",
    ),
    "merged cells": (
        table(
            row(cell("Coreg", '<w:vMerge w:val="restart"/>'), "6.25", "a.m."),
            row(cell("Coreg", "<w:vMerge/>"), "12.5", "p.m."),
            row("Lasix", "20", "a.m.", settings=f"<w:del {WHO}/>"),
            row(cell("Fluids", '<w:gridSpan w:val="2"/>'), "noon"),
        ),
        "Coreg\t6.25\ta.m.\n\t12.5\tp.m.\nFluids\t\tnoon",
    ),
    "cells of several lines": (
        table(row(p("Coreg") + p("Lasix"), p("6.25") + p("20"))),
        "Coreg; Lasix\t6.25; 20",
    ),
    "nested cells": (
        table(row("Labs", table(row("Na", "140"), row("K", "4")) + p())),
        "Labs\tNa\t140\n\tK\t4",
    ),
    "a footnote": (
        p("Take 10", f'<w:r><w:rPr>{SUPER}</w:rPr><w:footnoteReference w:id="5"/></w:r>'),
        "Take 10[1]\n[1] Not with food.",
    ),
    "a sign as an equation": (p("K ", "<m:oMath><m:r><m:t>≥</m:t></m:r></m:oMath>", " 5"), "K ≥ 5"),
    "white on a shade": (
        p(r("PLAN", '<w:color w:val="FFFFFF"/>'), settings='<w:shd w:val="clear" w:fill="000080"/>'),
        "PLAN",
    ),
}


@pytest.mark.parametrize("case", WORD)
def test_docx(case):
    body, shown = WORD[case]
    assert text_of(word_file(body)) == shown


@pytest.mark.parametrize(
    ("body", "feature"),
    [
        (p("<m:oMath><m:f><m:num><m:r><m:t>1</m:t></m:r></m:num></m:f></m:oMath>"), "an equation"),
        (p(field(r"EQ \f(1,2)"), " tablet"), "an equation"),
        (p(field("AUTONUM"), "Gout"), "AUTONUM"),
        (p("Text") + '<w:altChunk r:id="rId1"/>', "another file embedded"),
        (p("Labs", "<w:r><w:object><o:OLEObject/></w:object></w:r>"), "embedded object"),
        (p(sym("Webdings", "F061")), "Webdings"),
        (p("50 ", r("µ", SYMBOL), "g"), "font Symbol"),
        (p("50 \uf06dg"), r"U\+F06D"),
        (p(r("no ", '<w:color w:val="FFFFFF"/>'), "pain"), "white text"),
        (item("A", 3), "aiueo"),
        (p('<w:r><w:fldChar w:fldCharType="begin"/></w:r>') + p("Lost"), "field that never ends"),
    ],
    ids=lambda each: each[-24:],
)
def test_docx_that_would_be_misread_is_refused(body, feature):
    with pytest.raises(EarmarkError, match=rf"{feature}.*save it again"):
        text_of(word_file(body))


def add_picture(paragraph, inches):
    Image.new("L", (4, 4)).save(file := io.BytesIO(), "PNG")
    paragraph.add_run().add_picture(file, height=Inches(inches))


def office_report(patient):
    document = docx.Document()
    section = document.sections[0]
    section.different_first_page_header_footer = True
    for header in (section.header, section.first_page_header):
        header.paragraphs[0].text = f"Patient: {patient}"
        add_picture(header.paragraphs[0], 0.5)
    section.even_page_header.paragraphs[0].text = "Patient: never shown"
    footer = p(
        "Confidential", "<w:r><w:tab/></w:r>", "Page ", field("PAGE", "1"), " of ", field("NUMPAGES", "2")
    )
    section.footer.paragraphs[0].part.element.extend(elements(footer))
    add_picture(document.add_paragraph(), 1)
    document.add_heading("CHEST X-RAY")
    document.add_comment(document.add_paragraph("Clear.", "List Number").runs, "Sure?")
    document.add_section()
    add_picture(signed := document.add_paragraph("Signed: "), 0.5)
    signed.add_run(" Lee")
    return saved(document)


def test_an_office_report_has_its_header_and_footer_once():
    body = "CHEST X-RAY\n1. Clear.\n\nSigned: [picture] Lee"
    assert text_of(office_report("Adams")) == f"Patient: Adams\n\n{body}\n\nConfidential"
    assert text_of(office_report("Adams"), margins=False) == body


def test_reports_that_differ_only_in_the_header_import_as_two(earmark, tmp_path):
    for patient in ("Adams", "Brown"):
        (tmp_path / f"{patient}.docx").write_bytes(office_report(patient))
    assert "2 reports" in earmark("import", *tmp_path.glob("*.docx"), "--doctor", "Lee").stdout


@pytest.mark.parametrize(
    ("before", "inches", "after", "feature"),
    [("", 1, "", "in place of its text"), ("Scan 1\n", 9, "", "in place of"), ("50 ", 0.1, "g", "inside a")],
)
def test_a_picture_in_place_of_text_is_refused(before, inches, after, feature):
    document = docx.Document()
    add_picture(paragraph := document.add_paragraph(before), inches)
    paragraph.add_run(after)
    with pytest.raises(EarmarkError, match=f"picture {feature}"):
        text_of(saved(document))


def rtf_file(body):
    return (
        r"{\rtf1\ansi\ansicpg1252\deff0{\fonttbl{\f0\froman Times;}{\f1\fcharset2{\*\panose 05}Symbol;}"
        r"{\f2\fcharset161 Arial Greek;}{\f3\fcharset134 \'cb\'ce\'cc\'e5;}{\f4\fcharset2 Webdings;}}"
        r"{\colortbl;\red255\green255\blue255;}{\stylesheet{\s0 Normal;}{\*\cs9\additive\v Prompt;}}"
        r"{\*\listtable{\list{\listlevel\levelnfc0}}}{\info{\title Not shown}}\pard " + body + "}"
    ).encode("latin-1")


RTF = {
    "a typist's signs": (r"K \ul <\ulnone  3 {\ul +}2, Na < 9", "K ≤ 3 ±2, Na < 9"),
    "the Symbol font": (r"50 {\f1 m}g \f1\'b3\plain  5 {\f1\u-3987\'3f}g", "50 µg ≥ 5 µg"),
    "a symbol field": (r'50 {\field{\*\fldinst SYMBOL 109 \\f "Symbol" \\s 12}{\fldrslt\f1 m}}g', "50 µg"),
    "tracked changes": (
        r"Dose {\deleted 1}{\revised 2}0 {\mvf no }pain{\deleted\par} now",
        "Dose 20 pain now",
    ),
    "hidden and struck": (r"A {\v x }\strike y \strike0 {\striked1 z }{\cs9\v w}\v v\plain B", "A B"),
    "off the line": (r"10{\super 3} 1\super st\nosupersub  O{\sub 2} 10{\up6 9}", "10³ 1st O₂ 10⁹"),
    "capitals": (r"{\caps plan \'b5}g", "PLAN µg"),
    "code pages": ("{\\f2\\'ec}g \\'b5g \xb5g {\\f3\\'d0\\'c4}", "μg µg µg 心"),
    "Unicode": (r"\u8805\'3d5 {\uc2\u8804<=6} {\uc0\u956 g} {\upr{?}{\*\ud\u946?}}", "≥5 ≤6 μg β"),
    "marks": (r"5\_10 a|b \{c\} d\line e\tab f\emdash g\~h", "5‑10 a|b {c} d\ne\tf—g\xa0h"),
    "a link": (r'See {\field{\*\fldinst{HYPERLINK "x"}}{\fldrslt{\ul no pain}}}.', "See no pain."),
    "form fields": (
        r"{\field{\*\fldinst FORMCHECKBOX{\*\formfield{\fftype1\ffres1\ffdefres0}}}{\fldrslt}}"
        r"{\field{\*\fldinst FORMDROPDOWN{\*\formfield{\fftype2\ffres1"
        r"{\*\ffl left}{\*\ffl right}}}}{\fldrslt}}",
        "☒right",
    ),
    "lists": (
        r"{\listtext\pard\plain 1.\tab}\pard\ls1 A\par"
        r"{\pntext\f1\'b7\tab}\pard{\*\pn\pnlvlblt{\pntxtb x}}B\par",
        "1. A\n• B",
    ),
    "a table": (
        r"\trowd\cellx900\cellx1800\cellx2700\intbl Lasix\cell\cell daily\cell\row"
        r"\trowd\cellx1800\cellx2700\intbl Fluids\cell noon\cell\row\pard End",
        "Lasix\t\tdaily\nFluids\t\tnoon\nEnd",
    ),
    "nested cells": (
        r"\intbl Labs\cell\itap2 Na\nestcell 140\nestcell{\*\nesttableprops\trowd\nestrow}{\nonesttables\par}"
        r"\pard\intbl\cell\row",
        "Labs\tNa\t140",
    ),
    "a text box": (
        r"Well.{\shp{\*\shpinst{\sp{\sn a}{\sv 1}}{\shptxt None.\par}}"
        r"{\shprslt{\*\do{\dptxbxtext None.}}}}\par",
        "Well.\nNone.",
    ),
    "notes": (
        r"Take 10{\super\chftn}{\footnote{\super\chftn} Not with food.}"
        r"{\*\atnid L}\chatn{\*\annotation Sure?}",
        "Take 10[1]\n[1] Not with food.",
    ),
    "margins": (
        r"{\headerf Adams\par}{\header Adams\par}"
        r"{\footer Page {\field{\*\fldinst PAGE}{\fldrslt 1}}\par}Clear.",
        "Adams\n\nClear.",
    ),
    "a logo": (r"{\*\shppict{\pict\pichgoal900\bin3 }{\}}{\nonshppict{\pict 00}}\par Clear.", "Clear."),
}


@pytest.mark.parametrize("case", RTF)
def test_rtf(case):
    body, shown = RTF[case]
    assert text_of(rtf_file(body)) == shown


@pytest.mark.parametrize(
    ("body", "feature"),
    [
        (r"{\mmath{\*\moMath 1}}", "an equation"),
        (r"{\object\objemb{\*\objdata 00}}", "embedded object"),
        (r"{\f4 a}", "Webdings"),
        (r"{\pict\pichgoal14000 00}", "picture in place"),
        (r"{\cf1 no} pain", "white text"),
        (r"{\cs9 Type here}", "only its style hides"),
        (r"{\field{\*\fldinst FORMCHECKBOX}{\fldrslt}} Diabetes", "FORMCHECKBOX"),
        (r"\ls1 Gout\par", "numbers are not stored"),
        (r"\'81", "code page"),
        (r"{No pain", "cut short"),
        (r"One}\par Two", "after the end"),
    ],
)
def test_rtf_that_would_be_misread_is_refused(body, feature):
    with pytest.raises(EarmarkError, match=feature):
        text_of(rtf_file(body))


def archive(member):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as opened:
        opened.writestr(member, "")
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.doc", b"\xd0\xcf\x11\xe0\xa1\xb1", "old Word.*save it as DOCX"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "without the password"),
        ("a.doc", b"<html><body>10<sup>3</sup>", "web page.*save it as DOCX"),
        ("a.odt", archive("content.xml"), "OpenDocument.*save it as DOCX"),
        ("a.pages", archive("Index/Document.iwa"), "Pages.*save it as DOCX"),
        ("a.pdf", b"%PDF-1.7", "PDF.*save it as DOCX"),
        ("a.wpd", b"\xffWPC", "WordPerfect.*save it as DOCX"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_other_formats_are_told_what_to_be_saved_as(tmp_path, name, content, advice):
    (file := tmp_path / name).write_bytes(content)
    assert file.suffix in TEXT_SUFFIXES
    with pytest.raises(EarmarkError, match=f"{name}: .*{advice}"):
        read_text(file)


def test_rtf_named_doc_is_imported(earmark, tmp_path):
    (tmp_path / "note.doc").write_bytes(rtf_file("Saved as RTF."))
    assert "1 report" in earmark("import", tmp_path / "note.doc", "--doctor", "Lee").stdout
