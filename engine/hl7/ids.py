"""The ids of messages and documents."""

import secrets


def new_id() -> str:
    """Twenty characters, the most that MSH-10 holds. Random, so that a restored backup repeats none."""
    return secrets.token_hex(10).upper()
