"""Where a campaign's faults gather, what they have in common, and what a new model made worse."""
