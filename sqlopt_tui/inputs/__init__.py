"""What users bring: case files, slow logs, connection settings."""
