"""Lets agents join: enrolment, the joining command, the one-file agent, and the pace and version of their polls."""
