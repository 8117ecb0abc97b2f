"""What the rankers for retraining share, and the guesses that stand in for missing labels."""
