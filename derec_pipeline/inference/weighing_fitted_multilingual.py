"""The weights that ship, for `supported` and for `refuted`. docs/languages.md says what they were fitted on."""

MULTILINGUAL_WEIGHTS = {
    "constant": (-2.72, 0.37),
    "support": (0.04, 0.09),
    "contradiction": (0.18, 0.20),
    "side": (0.28, -0.04),
    "covered": (5.02, 0.30),
    "translated": (0.14, -0.35),
    "absent number": (-0.84, 0.50),
    "other number": (-1.34, -0.04),
    "changed number": (-0.27, -0.53),
    "rows": (0.26, 0.28),
    "searched": (-3.60, -1.50),
    "searched, relevance": (8.92, 7.48),
    "long text": (0.68, 0.00),
    "alone, gap": (-5.09, -5.09),
    "alone, gap, translated": (3.81, 3.81),
}
