"""Speed beside peers, and error rates by simulation. `python -m benchmarks` runs them."""
