"""The Patients screen, and the register's part of the job form."""
