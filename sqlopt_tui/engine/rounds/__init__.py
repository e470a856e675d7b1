"""The stages of a run. Everything here blocks; the runner supplies the thread."""
