"""In and out: audio, judgments, XML and Freesound."""
