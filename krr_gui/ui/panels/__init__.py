"""The side panel and the Runs table."""
