"""The two published methods, as recipes of the one pipeline."""
