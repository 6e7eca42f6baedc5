"""What sessrec installs. A layer says what it wants; only the planner writes."""
