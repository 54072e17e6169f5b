"""The learner's side: cell magics, free cells, progress and the folder of notebooks."""
