"""What each release wrote, for every later one to open. Add folders; never change one."""
