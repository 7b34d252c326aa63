-- From then on the replay needs a token: it is the release of its first block with hidden data.
ALTER TABLE replays ADD COLUMN hidden_at BIGINT NOT NULL DEFAULT 9223372036854775807;
-- How many of its blocks `hidden_at` accounts for. Until that is all of them, it needs a token too.
ALTER TABLE replays ADD COLUMN inspected_blocks BIGINT NOT NULL DEFAULT 0;
-- Until then, one server is inspecting the others.
ALTER TABLE replays ADD COLUMN inspecting_until BIGINT NOT NULL DEFAULT 0;

CREATE INDEX replays_to_inspect ON replays (created_at) WHERE inspected_blocks < blocks;
