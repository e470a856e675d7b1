"""Panels that draw a run."""
