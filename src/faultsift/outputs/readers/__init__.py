"""From a user's file to outputs.

A member of `formats` gives chunks of named columns (`raw`), and `tools` rewrites a known tool's. On the first
chunk, the `resolver` gives each column a role, by the rules in `roles`. `assembly` then reads every chunk.
"""
