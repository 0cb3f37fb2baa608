"""What `score` is made of: the plan, the work on one case, the workers, and the tables that result."""
