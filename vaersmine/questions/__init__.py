"""Questions about the reports themselves: which they are, how two sets compare, and where an event gathers."""
