"""The parts of the span-ranking model, one idea a file."""
