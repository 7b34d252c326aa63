-- The two words in braces are replaced with each database's own.

-- What the uploader's token said, as JSON.
ALTER TABLE replays ADD COLUMN token_meta TEXT NOT NULL DEFAULT '{}';
-- 1 while it has no frames, and its next block was refused. Readers are not shown it.
ALTER TABLE replays ADD COLUMN refused BIGINT NOT NULL DEFAULT 0;
-- From then on, a server should decode it and make its rows for searching again.
ALTER TABLE replays ADD COLUMN reindex_at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX replays_to_reindex ON replays (created_at) WHERE reindex_at < 9223372036854775807;

-- The term's words, with a space before and after each.
ALTER TABLE terms ADD COLUMN words TEXT NOT NULL DEFAULT '';
-- The code of a number. The default is below that of any.
ALTER TABLE terms ADD COLUMN number BIGINT NOT NULL DEFAULT -9223372036854775807;
UPDATE terms SET words = ' ' || term || ' ';
DROP INDEX terms_by_term;

-- The inverted index. It names the replays that may match, whether or not that is released.
CREATE TABLE postings (
    facet BIGINT NOT NULL,
    code BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    replay TEXT {bytewise} NOT NULL,
    -- That of the event, for a number in one of its fields. Otherwise 0.
    ordinal BIGINT NOT NULL,
    PRIMARY KEY (facet, code, created_at, replay, ordinal)
) {clustered};
CREATE INDEX postings_by_replay ON postings (replay, ordinal);
-- Facet 1 lists every replay, and facet 0 those that any search must look at.
INSERT INTO postings SELECT 1, 0, created_at, id, 0 FROM replays;
INSERT INTO postings SELECT 0, 0, created_at, id, 0 FROM replays;

CREATE TABLE event_names (
    name TEXT {bytewise} NOT NULL,
    replay TEXT NOT NULL,
    -- As the game spells it.
    spelling TEXT NOT NULL,
    released_at BIGINT NOT NULL,
    -- The release of the first such event that is not indexed whole.
    cut_at BIGINT NOT NULL,
    PRIMARY KEY (name, replay)
);
CREATE INDEX event_names_by_replay ON event_names (replay);
