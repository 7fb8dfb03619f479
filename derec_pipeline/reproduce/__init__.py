"""The paper's experiment from the raw download: its recipes, its stages, and its tables."""
