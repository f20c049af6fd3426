"""The schema, as numbered migrations. A released one never changes: add another."""


def _tallied(table: str, entity: str) -> tuple[str, ...]:
    """Part of format 3: counts a table's rows into `tallies`, and keeps the counts true."""
    own, old, new = (f"{entity}, CAST({{row}}.time AS INTEGER) >> 19".format(row=row) for row in (table, "old", "new"))
    add = f"INSERT INTO tallies VALUES ({new}, 1) ON CONFLICT (entity, period) DO UPDATE SET count = count + 1;"
    remove = f"""UPDATE tallies SET count = count - 1 WHERE (entity, period) = ({old});
        DELETE FROM tallies WHERE (entity, period) = ({old}) AND count = 0;"""
    return (
        f"INSERT INTO tallies SELECT {own}, count(*) FROM {table} GROUP BY 1, 2",
        f"CREATE TRIGGER {table}_tallied AFTER INSERT ON {table} BEGIN {add} END",
        f"CREATE TRIGGER {table}_untallied AFTER DELETE ON {table} BEGIN {remove} END",
        f"CREATE TRIGGER {table}_retallied AFTER UPDATE OF time ON {table} BEGIN {remove} {add} END",
    )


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
    (
        "ALTER TABLE hints ADD COLUMN action TEXT NOT NULL DEFAULT 'speak'",
        "ALTER TABLE hints ADD COLUMN key TEXT NOT NULL DEFAULT ''",
        "ALTER TABLE hints ADD COLUMN is_question INTEGER NOT NULL DEFAULT 0",
        """CREATE TABLE requests (
            key INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            entry TEXT NOT NULL REFERENCES entries (id) ON DELETE CASCADE,
            time REAL NOT NULL,
            text TEXT NOT NULL,
            goal TEXT NOT NULL,
            reason TEXT NOT NULL,
            condition TEXT NOT NULL,  -- JSON
            told INTEGER NOT NULL
        )""",
        "CREATE INDEX requests_by_entry ON requests (entry)",
        """CREATE TABLE revisions (
            key INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            request TEXT NOT NULL REFERENCES requests (id) ON DELETE CASCADE,
            time REAL NOT NULL,
            act TEXT NOT NULL,
            entry TEXT REFERENCES entries (id) ON DELETE CASCADE,
            condition TEXT NOT NULL DEFAULT '{}',  -- JSON
            until REAL,
            detail TEXT NOT NULL DEFAULT '',
            told INTEGER NOT NULL DEFAULT 0
        )""",
        "CREATE INDEX revisions_by_request ON revisions (request)",
        "CREATE INDEX revisions_by_entry ON revisions (entry) WHERE entry IS NOT NULL",
        """CREATE TABLE loose_ends (  -- later words whose intent is not known yet
            id TEXT PRIMARY KEY,
            entry TEXT NOT NULL REFERENCES entries (id) ON DELETE CASCADE,
            statement TEXT NOT NULL  -- JSON
        )""",
        "CREATE INDEX loose_ends_by_entry ON loose_ends (entry)",
        # Format 1 kept a request as a note, and what became of it as links and hints.
        """CREATE TEMP VIEW conditions AS SELECT id, json_object(
            'signs', json(iif(triggers = '[]', '[]', json_array(json_object(
                'kind', 'thing', 'words', '', 'things', json(triggers)
            )))),
            'windows', json(iif(schedule IS NULL, '[]', json_array(json(schedule))))
        ) AS condition FROM notes""",
        """INSERT INTO requests (id, entry, time, text, goal, reason, condition, told)
            SELECT notes.id, entry, notes.time, notes.text, advice, reason, condition, source = 'told'
            FROM notes JOIN conditions USING (id) JOIN entries ON entries.id = entry
            WHERE kind = 'request' AND confidence >= 0.35
            AND notes.id NOT IN (SELECT source FROM links WHERE relation IN ('repeats', 'amends'))
            ORDER BY notes.time""",
        """INSERT INTO revisions (id, request, time, act, entry, condition)
            SELECT source || '>' || target, target, links.time,
                CASE relation WHEN 'repeats' THEN 'repeat' WHEN 'amends' THEN 'move' ELSE 'cancel' END, later.entry,
                iif(relation != 'amends', '{}', json_set(conditions.condition, '$.signs', json((
                    -- A change may name the old trigger too, and means the first that is new.
                    SELECT json_group_array(json_object('kind', 'thing', 'words', '', 'things', json_array(value)))
                    FROM (
                        SELECT value FROM json_each(later.triggers)
                        WHERE lower(value) NOT IN (SELECT lower(value) FROM json_each(first.triggers)) LIMIT 1
                    )
                ))))
            FROM links JOIN notes AS later ON later.id = source JOIN notes AS first ON first.id = target
            JOIN conditions ON conditions.id = source
            WHERE target IN (SELECT id FROM requests) AND relation != 'enables' ORDER BY links.time""",
        """INSERT INTO revisions (id, request, time, act)
            SELECT id, memory, time, 'delivered' FROM hints
            WHERE kind = 'intent' AND status = 'delivered' AND memory IN (SELECT id FROM requests) ORDER BY time""",
        "DROP VIEW conditions",
        # Words that ended a request must not go on to end some note instead.
        "UPDATE notes SET confidence = min(confidence, 0.75) WHERE entry IN (SELECT entry FROM revisions)",
        "DELETE FROM notes WHERE kind = 'request'",
        "DELETE FROM links WHERE relation = 'amends'",
    ),
    (
        """CREATE TABLE frames (
            entry TEXT PRIMARY KEY REFERENCES entries (id) ON DELETE CASCADE,
            jpeg BLOB NOT NULL
        )""",
        """CREATE TABLE tallies (  -- so that counting takes no longer as the years go by
            entity TEXT NOT NULL,  -- '' for all entries
            period INTEGER NOT NULL,  -- of 2 ** 19 seconds, or six days
            count INTEGER NOT NULL,
            PRIMARY KEY (entity, period)
        ) WITHOUT ROWID""",
        *_tallied("entries", "''"),
        *_tallied("mentions", "{row}.entity"),
        """CREATE TABLE expiry (  -- the seen entries that may expire
            key INTEGER PRIMARY KEY REFERENCES entries (key) ON DELETE CASCADE,
            dated REAL NOT NULL,
            steady REAL NOT NULL,
            inherited INTEGER NOT NULL,
            bytes INTEGER NOT NULL
        )""",
        "CREATE INDEX expiry_by_age ON expiry (steady, dated)",
        "CREATE INDEX expiry_by_origin ON expiry (inherited)",
        "CREATE TABLE expiry_totals (inherited INTEGER PRIMARY KEY, bytes INTEGER NOT NULL)",
        "INSERT INTO expiry_totals VALUES (0, 0), (1, 0)",
        """CREATE TRIGGER expiry_added AFTER INSERT ON expiry BEGIN
            UPDATE expiry_totals SET bytes = bytes + new.bytes WHERE inherited = new.inherited;
        END""",
        """CREATE TRIGGER expiry_erased AFTER DELETE ON expiry BEGIN
            UPDATE expiry_totals SET bytes = bytes - old.bytes WHERE inherited = old.inherited;
        END""",
        """CREATE TRIGGER evidence_spared AFTER INSERT ON hints BEGIN
            DELETE FROM expiry WHERE key IN (
                SELECT key FROM entries WHERE id IN (SELECT value FROM json_each(new.evidence))
            );
        END""",
        """CREATE VIEW cited_entries AS SELECT value FROM hints, json_each(evidence)
            UNION SELECT entry FROM requests UNION SELECT entry FROM revisions WHERE entry IS NOT NULL""",
        # The factors allow for the indexes of its words and entities, and for the slack in pages.
        """CREATE VIEW entry_sizes AS SELECT key, id, 500 + length(vector) + 8 * length(text)
            + ifnull((SELECT 900 + length(views) FROM scenes WHERE entry = id), 0)
            + ifnull((SELECT 900 + length(jpeg) FROM frames WHERE entry = id), 0) AS bytes FROM entries""",
        """INSERT INTO expiry SELECT key, min(time, now), min(time, now), 1, bytes
            FROM entries JOIN entry_sizes USING (key, id), (SELECT CAST(strftime('%s') AS REAL) AS now)
            WHERE source = 'seen' AND id NOT IN cited_entries""",
        "CREATE INDEX comparisons_by_second ON comparisons (second)",
        "CREATE INDEX links_by_target ON links (target)",
    ),
    (
        "ALTER TABLE hints ADD COLUMN situation TEXT",  # JSON
        "ALTER TABLE hints ADD COLUMN reaction TEXT",
        "ALTER TABLE hints ADD COLUMN reacted REAL",
        "CREATE INDEX hints_with_feedback ON hints (memory) WHERE reaction IS NOT NULL",
        """CREATE TABLE meanings (
            note TEXT PRIMARY KEY REFERENCES notes (id) ON DELETE CASCADE,
            things TEXT NOT NULL  -- JSON: the reader's probability that the note is about each
        ) WITHOUT ROWID""",
        """CREATE TABLE versions (  -- of procedures
            entry TEXT PRIMARY KEY REFERENCES entries (id) ON DELETE CASCADE,
            task TEXT NOT NULL,  -- the name, in lower case
            number INTEGER NOT NULL,
            accepted INTEGER NOT NULL,
            body TEXT NOT NULL,  -- JSON
            UNIQUE (task, number)
        )""",
        "CREATE VIEW current_versions AS SELECT task, max(number) FROM versions WHERE accepted GROUP BY task",
        """CREATE VIRTUAL TABLE step_words USING fts5 (
            task UNINDEXED, step UNINDEXED, text, tokenize = 'porter unicode61 remove_diacritics 2'
        )""",
        """CREATE TABLE journal (
            key INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            run TEXT NOT NULL,
            task TEXT NOT NULL,
            time REAL NOT NULL,
            entry TEXT,  -- no foreign key, as what is seen is stored only after the step that decides on it
            body TEXT NOT NULL  -- JSON
        )""",
        *(f"CREATE INDEX journal_by_{column} ON journal ({column})" for column in ("run", "task", "time", "entry")),
        """CREATE TRIGGER journal_erased AFTER DELETE ON entries BEGIN
            DELETE FROM journal WHERE entry = old.id;
        END""",
    ),
    (
        """CREATE TABLE keys (  -- from the memory program
            key INTEGER PRIMARY KEY AUTOINCREMENT,
            entry TEXT NOT NULL REFERENCES entries (id) ON DELETE CASCADE,
            kind TEXT NOT NULL,
            text TEXT NOT NULL,
            vector BLOB  -- of a meaning
        )""",
        "CREATE INDEX keys_by_entry ON keys (entry)",
        "CREATE INDEX keys_with_meaning ON keys (key) WHERE kind = 'meaning'",
        """CREATE VIRTUAL TABLE key_words USING fts5 (
            text, content = '', tokenize = 'porter unicode61 remove_diacritics 2'
        )""",
        """CREATE TRIGGER key_added AFTER INSERT ON keys WHEN new.kind = 'words' BEGIN
            INSERT INTO key_words (rowid, text) VALUES (new.key, new.text);
        END""",
        """CREATE TRIGGER key_erased AFTER DELETE ON keys WHEN old.kind = 'words' BEGIN
            INSERT INTO key_words (key_words, rowid, text) VALUES ('delete', old.key, old.text);
        END""",
        "DROP VIEW entry_sizes",
        """CREATE VIEW entry_sizes AS SELECT key, id, 500 + length(vector) + 8 * length(text)
            + ifnull((SELECT 900 + length(views) FROM scenes WHERE entry = id), 0)
            + ifnull((SELECT 900 + length(jpeg) FROM frames WHERE entry = id), 0)
            + ifnull((SELECT sum(60 + 2 * length(keys.text) + ifnull(length(keys.vector), 0))
                FROM keys WHERE entry = id), 0) AS bytes FROM entries""",
    ),
    (
        """CREATE TABLE held (  -- hints that were held back
            id TEXT PRIMARY KEY,
            time REAL NOT NULL,
            kind TEXT NOT NULL,
            text TEXT NOT NULL,
            seen TEXT NOT NULL,
            reason TEXT NOT NULL,
            evidence TEXT NOT NULL  -- JSON
        )""",
        """CREATE TABLE corrections (  -- the wearer's, so they outlive the notes, which are derived
            entry TEXT NOT NULL REFERENCES entries (id) ON DELETE CASCADE,
            note TEXT NOT NULL,
            triggers TEXT NOT NULL,  -- JSON
            PRIMARY KEY (entry, note)
        ) WITHOUT ROWID""",
        "CREATE TABLE reworded (entry TEXT PRIMARY KEY REFERENCES entries (id) ON DELETE CASCADE) WITHOUT ROWID",
    ),
)
