"""The parts of bench/uneven."""
