-- The reviews are the truth. All else in a workspace can be made again from them and its base.

CREATE TABLE meta (name TEXT PRIMARY KEY, value);
-- A type with a definition, if only an empty one, finds events before it has examples.
CREATE TABLE types (name TEXT PRIMARY KEY, definition TEXT);

-- `digest` ignores white space around the text, `folded` is for searching, and `extra` has the keys
-- that pass through.
CREATE TABLE texts (
    id INTEGER PRIMARY KEY,
    digest INTEGER NOT NULL UNIQUE,
    text TEXT NOT NULL,
    folded TEXT NOT NULL,
    extra TEXT NOT NULL
);

-- Every version of every text's review. `contributions` has what each source said, and `labels` is
-- their sum, as a record without its text. `outcomes` says for each event whether the first
-- suggestion had it.
CREATE TABLE reviews (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text_id INTEGER NOT NULL REFERENCES texts,
    version INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('open', 'reviewed', 'skipped')),
    source TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    saved_at TEXT,
    contributions TEXT NOT NULL,
    labels TEXT,
    outcomes TEXT NOT NULL,
    UNIQUE (text_id, version)
);
CREATE INDEX by_source ON reviews (source);
CREATE INDEX by_reviewer ON reviews (reviewer, text_id);

-- Each text's place in the queue. `review_id` is its newest version, whose `state` is copied here
-- for the indexes.
CREATE TABLE queue (
    text_id INTEGER PRIMARY KEY REFERENCES texts,
    review_id INTEGER REFERENCES reviews,
    state TEXT NOT NULL DEFAULT 'open',
    shuffle INTEGER NOT NULL,
    priority REAL NOT NULL DEFAULT 0,
    scored_at INTEGER NOT NULL DEFAULT -1,
    prediction TEXT
);
CREATE INDEX by_priority ON queue (state, priority DESC, shuffle);
CREATE INDEX by_shuffle ON queue (state, shuffle);
CREATE INDEX by_age ON queue (state, scored_at, shuffle);
CREATE INDEX by_review ON queue (review_id) WHERE review_id NOT NULL;

CREATE TRIGGER on_new_version AFTER INSERT ON reviews BEGIN
    UPDATE queue SET review_id = new.id, state = new.state WHERE text_id = new.text_id;
END;
CREATE TRIGGER on_new_state AFTER UPDATE OF state ON reviews BEGIN
    UPDATE queue SET state = new.state WHERE review_id = new.id;
END;
CREATE VIEW current AS SELECT reviews.* FROM queue JOIN reviews ON reviews.id = review_id;

-- What the model has to follow, in order: a text whose review changed, or new names for types and
-- `roles`. A row with neither stands for new types or definitions.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    text_id INTEGER REFERENCES texts,
    relabel TEXT,
    roles TEXT NOT NULL DEFAULT '{}',
    undoes INTEGER REFERENCES changes
);
CREATE INDEX by_text ON changes (text_id);

-- What it takes to undo a relabelling: the types and the reviews as they were.
CREATE TABLE types_before (
    change_id INTEGER PRIMARY KEY REFERENCES changes,
    definitions TEXT NOT NULL,
    last_review INTEGER NOT NULL
);
CREATE TABLE reviews_before (
    change_id INTEGER NOT NULL REFERENCES changes,
    review_id INTEGER NOT NULL REFERENCES reviews,
    contributions TEXT NOT NULL,
    outcomes TEXT NOT NULL,
    PRIMARY KEY (change_id, review_id)
);

-- The answers to recent requests that had an Idempotency-Key, so that a repeat acts once.
CREATE TABLE requests (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, answer TEXT NOT NULL);
