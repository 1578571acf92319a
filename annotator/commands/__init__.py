"""The commands that a plain install has, a module for each, and the options that they share."""
