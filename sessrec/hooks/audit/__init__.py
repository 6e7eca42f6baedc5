"""Checking whether recording will really happen, from the plan, the record and a live probe."""
