-- Runs on both SQLite and PostgreSQL. Times are milliseconds since 1970.
-- A row with `released_at` may not be shown before then. It is 0 if the replay has no delay.

CREATE TABLE replays (
    id TEXT PRIMARY KEY,
    created_at BIGINT NOT NULL,
    delay BIGINT NOT NULL,
    -- recording, ended, packed, settled or deleted
    stage TEXT NOT NULL,
    blocks BIGINT NOT NULL,
    -- While recording, when the uploader was last heard. Then, when the last block is released.
    active_at BIGINT NOT NULL,
    -- Until then, one server is doing what its stage calls for.
    claimed_until BIGINT NOT NULL
);
CREATE INDEX replays_by_age ON replays (created_at, id);
CREATE INDEX replays_by_stage ON replays (stage, active_at);

-- The replay as it stands after each block. A settled replay keeps only its last row.
CREATE TABLE blocks (
    replay TEXT NOT NULL,
    number BIGINT NOT NULL,
    received_at BIGINT NOT NULL,
    released_at BIGINT NOT NULL,
    start_byte BIGINT NOT NULL,
    end_byte BIGINT NOT NULL,
    digest BIGINT NOT NULL,
    checkpoint BIGINT NOT NULL,
    frames BIGINT NOT NULL,
    first_tick BIGINT NOT NULL,
    last_tick BIGINT NOT NULL,
    micros BIGINT NOT NULL,
    complete BIGINT NOT NULL,
    cut_short BIGINT NOT NULL,
    PRIMARY KEY (replay, number)
);

-- Each value that a key has had, both as JSON. It shows from `released_at` until `replaced_at`.
CREATE TABLE meta (
    replay TEXT NOT NULL,
    name TEXT NOT NULL,
    json TEXT NOT NULL,
    released_at BIGINT NOT NULL,
    replaced_at BIGINT NOT NULL
);
CREATE INDEX meta_by_replay ON meta (replay, replaced_at);

-- The strings, numbers and flags inside those values, in the form that searches compare.
CREATE TABLE terms (
    replay TEXT NOT NULL,
    name TEXT NOT NULL,
    path TEXT NOT NULL,
    term TEXT NOT NULL,
    released_at BIGINT NOT NULL,
    replaced_at BIGINT NOT NULL
);
CREATE INDEX terms_by_replay ON terms (replay, replaced_at);
CREATE INDEX terms_by_term ON terms (path, term);

CREATE TABLE events (
    replay TEXT NOT NULL,
    ordinal BIGINT NOT NULL,
    block BIGINT NOT NULL,
    released_at BIGINT NOT NULL,
    name TEXT NOT NULL,
    -- A line of `path<TAB>term` for each field, with a line break at both ends.
    terms TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (replay, ordinal)
);
CREATE INDEX events_by_name ON events (name, replay, ordinal);
