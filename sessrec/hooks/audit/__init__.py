"""Whether recording will really happen: the plan, the record and a live probe, together."""
