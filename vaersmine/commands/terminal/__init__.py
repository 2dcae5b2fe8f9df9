"""Showing results in a terminal or a pipe."""
