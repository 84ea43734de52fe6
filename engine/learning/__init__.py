"""Profiles: what corrections teach about each doctor's words and voice."""
