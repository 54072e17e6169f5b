"""What the course needs of the computer: child processes, their limits, caches and waiting."""
