"""Whether a model is good enough: what is required of it, the verdict, and the reasons to give none."""
