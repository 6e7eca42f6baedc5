"""The Story of some work, which holds all that sessrec concludes, and the lists of such work."""
