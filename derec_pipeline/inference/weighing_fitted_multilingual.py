"""The weights that ship, for `supported` and for `refuted`. benchmarks/fit_multilingual.py writes this file."""

MULTILINGUAL_WEIGHTS = {
    "constant": (-2.55, -0.06),
    "support": (0.01, 0.06),
    "contradiction": (0.18, 0.30),
    "side": (0.29, 0.03),
    "relevance": (0.08, 0.32),
    "covered": (4.53, 0.75),
    "new wording": (-0.70, -0.95),
    "translated": (0.55, -0.00),
    "absent number": (-0.91, 0.82),
    "other number": (-1.03, 0.17),
    "changed number": (-0.73, -1.17),
    "rows": (0.29, 0.59),
    "searched": (-3.31, -0.82),
    "searched, relevance": (6.94, 4.86),
    "long text": (0.78, 0.00),
    "alone, unsure": (-1.11, -1.11),
}
