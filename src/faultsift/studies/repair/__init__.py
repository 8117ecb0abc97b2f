"""Repair: what to label so that retraining gains most."""
