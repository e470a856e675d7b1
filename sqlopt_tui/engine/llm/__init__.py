"""Proposals and reviews from a model."""
