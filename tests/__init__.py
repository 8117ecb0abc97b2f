"""A regular package, so that one of this name which a peer library installs cannot hide it."""
