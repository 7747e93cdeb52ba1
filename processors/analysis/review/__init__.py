"""Decide a review's rules with no language model."""
