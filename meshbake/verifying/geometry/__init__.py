"""Pairs the elements of the two files one to one, and explains those that are left over."""
