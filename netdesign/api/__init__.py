"""Solving and evaluating, as programs call them."""
