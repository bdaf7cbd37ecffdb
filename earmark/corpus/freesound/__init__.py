"""Importing from Freesound: previews, metadata, licence and credit."""

# The environment is the key's one home, so that no page, job, log or backup holds it.
KEY_VARIABLE = "FREESOUND_API_KEY"
