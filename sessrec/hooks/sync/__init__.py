"""Putting the layers in order, for every repo that the config lists."""
