"""The SQLite log and the photo archive."""
