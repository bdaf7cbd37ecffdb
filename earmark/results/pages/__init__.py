"""The pages that show and review results."""
