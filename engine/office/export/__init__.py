"""How reports, truth and tables leave a workspace."""
