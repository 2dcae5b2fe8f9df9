"""Probable duplicates: reports that tell of one case under different IDs."""

FIELDS_NEEDED = "three of the fields age, state, vaccinated and onset"
