"""Auto-tune: choosing the kernel and its settings from the training rows."""
