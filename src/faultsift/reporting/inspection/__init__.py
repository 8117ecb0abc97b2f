"""One model, looked at closely: its likeliest faults, slices, suspect labels, fault types and coverage."""
