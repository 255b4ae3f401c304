"""Finds and follows hulls by their colour and outline."""
