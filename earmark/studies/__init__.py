"""Staff pages: setting up, people, payments, the log and withdrawal."""
