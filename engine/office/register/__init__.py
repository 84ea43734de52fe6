"""Filling the register of patients from schedules and HL7 messages, and offering patients from it."""
