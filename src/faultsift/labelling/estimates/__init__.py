"""A campaign's figures: any metric, its change from a baseline, and a grader's mistakes."""
