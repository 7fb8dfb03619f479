"""From labelled claims to a model: the functions that the package exports, and that their commands call.

Nothing here imports torch until the input has been checked.
"""
