"""How recordings and reports come into a workspace."""
