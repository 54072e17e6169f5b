"""For instructors: release lessons, collect submissions, grade them in isolation, export the grades."""
