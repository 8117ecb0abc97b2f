"""Automatic grades for a pool's outputs. They are evidence, and never labels."""
