"""What can be measured of a model: one file for each metric."""
