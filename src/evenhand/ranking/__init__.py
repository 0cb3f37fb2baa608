"""Who won: schemes, pairwise tests, tiers, stability and planning."""
