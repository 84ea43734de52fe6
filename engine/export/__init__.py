"""Reports and truth in the forms that leave the workspace."""
