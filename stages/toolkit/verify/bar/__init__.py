"""The ladder's check that a change has not lowered the bar: weakened tests, suppressions and thresholds."""
