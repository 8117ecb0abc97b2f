"""Which columns of a pool hold what. Each module is a set of rules for the `Resolver`."""
