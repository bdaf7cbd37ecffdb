"""Studies, sounds, annotators, tasks, judgments and pay; and the pages that annotators see."""
