"""Counts what an all-reduce costs on the simulated device. bench/costs is the command."""
