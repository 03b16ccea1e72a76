"""The verdicts on real studies whose flaws are known. See docs/error-rates.md."""
