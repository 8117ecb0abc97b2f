"""Take a campaign, with its answers and its audit, to another pool."""
