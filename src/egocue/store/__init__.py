"""The wearer's SQLite file: every table, migration and transaction."""
