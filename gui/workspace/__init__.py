"""Choosing the workspace, its log and its backups."""
