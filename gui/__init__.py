"""The window. Recognition, scoring and storage belong to `engine`."""
