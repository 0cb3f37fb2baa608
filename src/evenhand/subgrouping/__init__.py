"""For whom does it fail? Groups, gaps, intersections and fair leaderboards."""
