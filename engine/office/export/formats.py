"""The forms that a dictation can be exported in."""

from enum import StrEnum


class Format(StrEnum):
    """A form of the report or of the truth, by its name on the command line."""

    PDF = "pdf"
    DOCX = "docx"
    TEXT = "text"
    BODY = "body"
    HL7 = "hl7"
    TRUTH = "truth"
    TRN = "trn"
    STM = "stm"
    CTM = "ctm"

    @property
    def suffix(self) -> str:
        """Body and truth are named as `earmark import` expects them."""
        return {"text": ".txt", "body": ".final.txt", "truth": ".truth.txt"}.get(self, f".{self}")

    @property
    def is_truth(self) -> bool:
        return self in (Format.TRUTH, Format.TRN, Format.STM, Format.CTM)

    @property
    def label(self) -> str:
        labels = {
            "pdf": "Report as PDF",
            "docx": "Report as Word document",
            "text": "Report as text",
            "body": "Report as text, without letterhead",
            "hl7": "Report as HL7 message",
            "truth": "Truth as text",
        }
        return labels.get(self, f"Truth as NIST {self}")
