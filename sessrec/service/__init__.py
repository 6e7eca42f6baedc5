"""One function for each thing that a user can ask for, whichever front they ask through.

Only this package takes the drain lock.
"""
