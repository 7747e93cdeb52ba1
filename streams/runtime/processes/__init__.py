"""Pools of killable processes."""
