-- The reviews are the truth. All else in a workspace can be made again from them and its base.

CREATE TABLE meta (name TEXT PRIMARY KEY, value);
-- A type with a definition, if only an empty one, finds events before it has examples.
CREATE TABLE types (name TEXT PRIMARY KEY, definition TEXT);

-- `extra` has the keys that pass through.
CREATE TABLE texts (
    id INTEGER PRIMARY KEY,
    digest INTEGER NOT NULL UNIQUE,
    text TEXT NOT NULL,
    extra TEXT NOT NULL
);

-- Where each text stands on the page. `version` counts its changes, so that a stale tab is noticed.
CREATE TABLE queue (
    text_id INTEGER PRIMARY KEY REFERENCES texts,
    state TEXT NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'reviewed', 'skipped')),
    version INTEGER NOT NULL DEFAULT 0,
    shuffle INTEGER NOT NULL,
    priority REAL NOT NULL DEFAULT 0,
    scored_at INTEGER NOT NULL DEFAULT -1,
    prediction TEXT
);
CREATE INDEX by_priority ON queue (state, priority DESC, shuffle);
CREATE INDEX by_shuffle ON queue (state, shuffle);
CREATE INDEX by_age ON queue (state, scored_at, shuffle);

-- `source` is the page, the API or an annotation in Label Studio. `labels` is a record without its
-- text, and `outcomes` says for each event whether the first suggestion had it. `context` has what
-- the labels implied when they were saved.
CREATE TABLE reviews (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text_id INTEGER NOT NULL REFERENCES texts,
    source TEXT NOT NULL,
    labels TEXT NOT NULL,
    outcomes TEXT NOT NULL DEFAULT '[]',
    context TEXT NOT NULL DEFAULT '{}',
    UNIQUE (text_id, source)
);
CREATE INDEX by_source ON reviews (source);

-- What the model has to follow, in order: a text whose reviews changed, or a change of types.
-- A row with neither stands for new definitions.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text_id INTEGER REFERENCES texts,
    relabel TEXT
);
CREATE INDEX by_text ON changes (text_id);
