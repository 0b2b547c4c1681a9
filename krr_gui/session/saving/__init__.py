"""Projects, autosaves and exports, written in the background."""
