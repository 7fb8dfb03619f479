"""The weights that ship, for `supported` and for `refuted`. benchmarks/fit_multilingual.py writes this file."""

MULTILINGUAL_WEIGHTS = {
    "constant": (-2.79, 0.52),
    "support": (0.02, 0.10),
    "contradiction": (0.19, 0.31),
    "side": (0.29, 0.03),
    "relevance": (0.14, 0.15),
    "covered": (4.66, 0.47),
    "new wording": (-0.63, -0.74),
    "translated": (0.54, 0.07),
    "absent number": (-0.83, 1.21),
    "other number": (-0.89, 0.08),
    "changed number": (-1.29, -1.53),
    "rows": (0.30, 0.48),
    "searched": (-3.13, 0.58),
    "searched, relevance": (6.72, 3.33),
    "long text": (1.35, 0.00),
    "alone, unsure": (-0.48, -0.48),
}
