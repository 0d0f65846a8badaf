"""The parts of compare.py: problems, the tools that solve them, and one timed trial."""
