"""Support for the recipe: the hand-installed hooks and scripts that sessrec replaces.

`takeover` swaps its hooks for ours, and `state_file` keeps its `.state.json` current. Its two
scripts start in `recipe_scripts.py`, and take the journal's lock in `service/recipe.py`.
"""
