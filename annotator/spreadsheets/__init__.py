"""Reads and writes tables, as people type them and spreadsheets save them."""
