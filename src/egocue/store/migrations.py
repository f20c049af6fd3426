"""The schema, as numbered migrations. A released one never changes: add another."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        "CREATE TABLE meta (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID",
        """CREATE TABLE entries (
            key INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            time REAL NOT NULL,  -- seconds since 1970, UTC, as in every table
            text TEXT NOT NULL,
            source TEXT NOT NULL,
            vector BLOB NOT NULL,  -- float16
            routine TEXT REFERENCES entries (id) ON DELETE SET NULL  -- the first episode that this one repeats
        )""",
        "CREATE INDEX entries_by_time ON entries (time)",
        "CREATE INDEX entries_by_routine ON entries (routine) WHERE routine IS NOT NULL",
        """CREATE VIRTUAL TABLE entry_words USING fts5 (
            text, content = entries, content_rowid = key, tokenize = 'porter unicode61 remove_diacritics 2'
        )""",
        """CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN
            INSERT INTO entry_words (rowid, text) VALUES (new.key, new.text);
        END""",
        """CREATE TRIGGER entry_erased AFTER DELETE ON entries BEGIN
            INSERT INTO entry_words (entry_words, rowid, text) VALUES ('delete', old.key, old.text);
        END""",
        """CREATE TABLE mentions (
            entity TEXT NOT NULL,
            time REAL NOT NULL,
            entry TEXT NOT NULL REFERENCES entries (id) ON DELETE CASCADE,
            PRIMARY KEY (entity, time, entry)
        ) WITHOUT ROWID""",
        "CREATE INDEX mentions_by_entry ON mentions (entry)",
        """CREATE TABLE scenes (
            entry TEXT PRIMARY KEY REFERENCES entries (id) ON DELETE CASCADE,
            model TEXT NOT NULL,
            regions INTEGER NOT NULL,
            views BLOB NOT NULL  -- int8, one row per region
        )""",
        """CREATE TABLE notes (
            id TEXT PRIMARY KEY,
            entry TEXT NOT NULL REFERENCES entries (id) ON DELETE CASCADE,
            time REAL NOT NULL,
            text TEXT NOT NULL,
            kind TEXT NOT NULL,
            confidence REAL NOT NULL,
            triggers TEXT NOT NULL,  -- JSON
            reason TEXT NOT NULL,
            advice TEXT NOT NULL,
            subject TEXT NOT NULL,
            schedule TEXT,  -- JSON
            vector BLOB NOT NULL
        )""",
        "CREATE INDEX notes_by_entry ON notes (entry)",
        """CREATE TABLE comparisons (
            first TEXT NOT NULL REFERENCES notes (id) ON DELETE CASCADE,
            second TEXT NOT NULL REFERENCES notes (id) ON DELETE CASCADE,
            odds TEXT NOT NULL,  -- JSON: the reader's probability for each relation
            PRIMARY KEY (first, second)
        ) WITHOUT ROWID""",
        """CREATE TABLE links (
            source TEXT NOT NULL REFERENCES notes (id) ON DELETE CASCADE,
            target TEXT NOT NULL REFERENCES notes (id) ON DELETE CASCADE,
            relation TEXT NOT NULL,
            time REAL NOT NULL,
            PRIMARY KEY (source, target)
        ) WITHOUT ROWID""",
        """CREATE TABLE looks (
            model TEXT NOT NULL,
            phrase TEXT NOT NULL,
            vector BLOB NOT NULL,
            PRIMARY KEY (model, phrase)
        )""",
        """CREATE TABLE hints (
            id TEXT PRIMARY KEY,
            time REAL NOT NULL,
            t REAL NOT NULL,
            kind TEXT NOT NULL,
            text TEXT NOT NULL,
            evidence TEXT NOT NULL,  -- JSON
            memory TEXT NOT NULL,
            trace TEXT NOT NULL,  -- JSON
            status TEXT NOT NULL
        )""",
        "CREATE INDEX hints_by_time ON hints (time)",
        "CREATE INDEX hints_by_memory ON hints (memory)",
    ),
)
