"""A feature as a page, an outline or a pull request, for people who will never run sessrec."""
