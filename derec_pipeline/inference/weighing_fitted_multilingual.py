MULTILINGUAL_WEIGHTS = {"constant": (0.0, 0.0)}
