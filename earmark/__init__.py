"""The site: settings, the command, jobs, and the apps that join the libraries."""
