"""The parts of bench/plot."""
