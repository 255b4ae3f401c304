"""Arm layouts, random fields and measured fields."""
