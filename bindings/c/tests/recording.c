// Metadata, pauses, filters, the ring and clips.

#include "support.h"

static retake_extent extent_of(retake_replay *replay) {
    retake_extent extent = RETAKE_INIT(retake_extent);
    OK(retake_replay_extent(replay, &extent));
    return extent;
}

// Reads both cars at the first frame, and frees the replay.
static void read_cars(Game *game, retake_replay *replay, Body *bodies, bool *found) {
    retake_playback *playback;
    OK(retake_playback_new(replay, game->schema, &playback));
    OK(retake_world_get(advance(playback, 0), game->body, game->cars, 0, bodies, 0, 2, found));
    retake_playback_free(playback);
    retake_replay_free(replay);
}

static void a_recording_can_be_followed_as_it_grows(void) {
    Game game = game_new();
    retake_recorder_options options = {.size = sizeof options, .meta = "{\"map\": [1, 2]}"};
    retake_recorder *recorder;
    retake_replay *replay;
    retake_playback *playback;
    retake_buffer text;
    bool grown;
    OK(retake_recorder_create("match.retake", game.schema, &options, &recorder));
    game_run(&game, recorder, 5);
    OK(retake_recorder_flush(recorder, INFINITY));
    OK(retake_replay_open("match.retake", NULL, &replay));
    CHECK(!extent_of(replay).is_complete && extent_of(replay).frames == 5);
    OK(retake_playback_new(replay, game.schema, &playback));
    retake_replay_free(replay);

    OK(retake_recorder_pause(recorder));
    game_run(&game, recorder, 5);
    OK(retake_recorder_resume(recorder));
    OK(retake_recorder_set_meta_text(recorder, "title", "A \"final\""));
    FAILS(retake_recorder_set_meta(recorder, "title", "7"), INVALID, "title");
    OK(retake_recorder_attach(recorder, "cover", "pixels", 6));
    game_run(&game, recorder, 1);
    replay = finish(recorder);
    CHECK(extent_of(replay).frames == 6 && extent_of(replay).last_tick == 10);
    OK(retake_replay_meta(replay, NULL, &text));
    CHECK(holds_text(&text, "{\"map\":[1,2],\"title\":\"A \\\"final\\\"\"}"));
    OK(retake_replay_meta_text(replay, "title", &text));
    CHECK(holds_text(&text, "A \"final\""));
    FAILS(retake_replay_meta(replay, "winner", &text), NOT_FOUND, "`winner`");
    OK(retake_replay_attachment(replay, "cover", &text));
    CHECK(text.length == 6 && holds_text(&text, "pixels"));

    OK(retake_playback_refresh(playback, &grown));
    retake_world *world = advance(playback, 5);
    CHECK(grown && frame_of(world).follows_gap && frame_of(world).has_meta);
    OK(retake_world_frame_meta(world, "title", &text));
    CHECK(holds_text(&text, "final"));
    retake_playback_free(playback);
    retake_replay_free(replay);
    game_free(game);
}

static void a_filter_withholds_what_others_own(void) {
    Game game = game_new();
    retake_filter filter = {.size = sizeof filter, .view = RETAKE_VIEW_SEEN_BY, .owner = 2};
    retake_recorder_options options = {.size = sizeof options, .filter = &filter, .rate = 1};
    retake_replay *replay = game_record(&game, &options);
    Body bodies[2];
    CHECK(extent_of(replay).frames < 20);
    read_cars(&game, replay, bodies, NULL);
    CHECK(bodies[0].health == 0 && bodies[1].health == 80);
    game_free(game);
}

static void a_ring_gives_a_ghost_of_its_last_second(void) {
    Game game = game_new();
    retake_filter filter = {.size = sizeof filter, .only_templates = (const char *[]){"blue", NULL}};
    retake_clip clip = {.size = sizeof clip, .filter = &filter, .from = 1};
    retake_ring *ring;
    retake_recorder *recorder;
    retake_snapshot *snapshot;
    retake_replay *replay, *ghost;
    Body bodies[2];
    bool found[2];
    OK(retake_ring_new(4, 1 << 20, &ring));
    OK(retake_recorder_to_ring(ring, game.schema, NULL, &recorder));
    game_run(&game, recorder, 201);
    OK(retake_ring_snapshot(ring, &snapshot));
    retake_ring_free(ring);
    game_run(&game, recorder, 10);
    OK(retake_snapshot_wait(snapshot, &replay));
    retake_replay_free(replay);
    OK(retake_snapshot_poll(snapshot, &replay));
    CHECK(extent_of(replay).last_tick == 200 && extent_of(replay).first_tick > 100);

    FAILS(retake_replay_save_clip(replay, &clip, "ghost.retake"), INVALID, "`from_bound`");
    clip.from_bound = RETAKE_BOUND_BEFORE_END;
    clip.to_bound = RETAKE_BOUND_TICK;
    clip.to = 198;
    OK(retake_replay_save_clip(replay, &clip, "ghost.retake"));
    OK(retake_replay_open("ghost.retake", NULL, &ghost));
    CHECK(extent_of(ghost).first_tick == 190 && extent_of(ghost).last_tick == 198);
    read_cars(&game, ghost, bodies, found);
    CHECK(!found[0] && found[1] && bodies[1].x == -190);

    OK(retake_recorder_finish(recorder, INFINITY));
    retake_recorder_free(recorder);
    retake_snapshot_free(snapshot);
    retake_replay_free(replay);
    game_free(game);
}

static void a_schema_grows_while_recording(void) {
    Game game = game_new();
    retake_schema_options options = {
        .size = sizeof options, .base = game.schema,
        .json = "{\"events\": {\"Chat\": {\"fields\": {\"to\": {\"type\": \"u64\", \"optional\": true}}}}}",
    };
    retake_schema *schema;
    retake_recorder *recorder;
    retake_playback *playback;
    retake_buffer json;
    OK(retake_recorder_create("match.retake", game.schema, NULL, &recorder));
    game_run(&game, recorder, 2);
    OK(retake_schema_new(&options, &schema));
    OK(retake_world_extend(game.world, schema));
    OK(retake_world_emit_json(game.world, "Chat", 0, "{}"));
    game_run(&game, recorder, 2);
    retake_replay *replay = finish(recorder);
    OK(retake_playback_new(replay, NULL, &playback));
    OK(retake_world_event_json(advance(playback, 1), 0, &json));
    CHECK(holds_text(&json, "{\"to\":null}"));
    retake_playback_free(playback);
    retake_replay_free(replay);
    retake_schema_free(schema);
    game_free(game);
}

int main(void) {
    a_recording_can_be_followed_as_it_grows();
    a_filter_withholds_what_others_own();
    a_ring_gives_a_ghost_of_its_last_second();
    a_schema_grows_while_recording();
}
