"""Where an office keeps its dictations, texts and models: SQLite in a folder, or PostgreSQL."""
