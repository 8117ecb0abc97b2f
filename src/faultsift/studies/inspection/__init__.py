"""The study that puts the report on each of a user's own models into the pipeline's results."""
