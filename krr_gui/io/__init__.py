"""Tables in, models and reports out. No Qt."""
