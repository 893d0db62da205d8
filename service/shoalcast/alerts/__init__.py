"""Subscriptions, what to tell them, and the outbox."""
