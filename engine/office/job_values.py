"""A job's details as they are written into a report."""

from datetime import date

from engine.text.dates import written_day
from engine.workspace.doctors import UNASSIGNED
from engine.workspace.records import SEXES, Dictation, Visit


def job_values(dictation: Dictation, day_first: bool) -> dict[str, str]:
    """What a template's fields are filled with."""
    job, patient, visit = dictation.job, dictation.chart.patient, dictation.chart.visit or Visit()
    return {
        "patient": job.patient,
        "record number": job.record_number,
        "date of service": written_day(job.service_date, day_first) if job.service_date else "",
        "date of birth": written_day(patient.born, day_first) if patient and patient.born else "",
        "sex": SEXES.get(patient.sex, "").lower() if patient else "",
        "visit number": visit.number,
        "facility": visit.facility,
        "referring doctor": visit.referring_doctor,
        "copies": "; ".join(job.copies),
        "work type": job.work_type,
        "doctor": "" if dictation.doctor == UNASSIGNED else dictation.doctor,
        "today": written_day(date.today(), day_first),
    }
