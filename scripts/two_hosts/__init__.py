"""The parts of scripts/first-hosts."""
