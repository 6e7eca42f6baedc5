"""What each release wrote, for every later one to open. Add files; never change one."""
