"""The week's run on a user's own subject: its campaign, its gate and its history."""
