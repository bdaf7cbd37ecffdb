"""Statistics of a corpus, a file an analysis (van Miltenburg et al. 2016, section 4)."""
