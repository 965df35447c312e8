"""Searches a recipe's keys for a steady rhythm, with the batches and workers of a sweep."""
