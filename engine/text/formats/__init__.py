"""Word processors' files, read as their authors see them or refused by name."""
