"""The database's versions. A released one is never changed."""
