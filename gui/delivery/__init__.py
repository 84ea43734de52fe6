"""Delivery in the window: its service, the outbox and the routes."""
