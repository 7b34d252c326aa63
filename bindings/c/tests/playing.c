// The clock, changes and events.

#include "support.h"

static float x_of(Game *game, retake_playback *playback) {
    Body body;
    OK(retake_playback_sample(playback, game->body, game->cars, 0, &body, 0, 1, NULL));
    return body.x;
}

static void the_controls_move_the_clock(void) {
    Game game = game_new();
    retake_replay *replay = game_record(&game, NULL);
    retake_clock clock = RETAKE_INIT(retake_clock);
    retake_playback *playback;
    OK(retake_playback_new(replay, game.schema, &playback));
    OK(retake_playback_clock(playback, &clock));
    CHECK(!clock.has_frame && clock.duration == 10);

    CHECK(frame_of(advance(playback, 5.25)).event_count == 2 && x_of(&game, playback) == 52.5f);
    OK(retake_playback_set_speed(playback, -2));
    CHECK(frame_of(advance(playback, 2)).event_count == 0 && x_of(&game, playback) == 12.5f);
    OK(retake_playback_step_forward(playback));
    CHECK(frame_of(advance(playback, 1)).tick == 13);
    OK(retake_playback_step_back(playback));
    CHECK(frame_of(advance(playback, 1)).tick == 12);
    OK(retake_playback_seek(playback, 0.3));
    CHECK(frame_of(advance(playback, 0)).jumped && x_of(&game, playback) == 3);
    OK(retake_playback_seek_progress(playback, 0.9));
    advance(playback, 0);
    OK(retake_playback_clock(playback, &clock));
    CHECK(clock.elapsed == 9 && clock.progress == 0.9 && clock.speed == -2 && !clock.is_playing);

    OK(retake_playback_set_speed(playback, 1));
    OK(retake_playback_set_looping(playback, true));
    OK(retake_playback_play(playback));
    CHECK(frame_of(advance(playback, 1.5)).jumped && x_of(&game, playback) < 10);

    OK(retake_playback_pause(playback));
    OK(retake_playback_set_work_budget(playback, 4));
    OK(retake_playback_seek_tick(playback, 99));
    int calls = 0;
    do {
        advance(playback, 0);
        OK(retake_playback_clock(playback, &clock));
    } while (++calls < 1000 && clock.is_seeking);
    CHECK(calls > 1 && x_of(&game, playback) == 99);
    retake_playback_free(playback);
    retake_replay_free(replay);
    game_free(game);
}

static void events_can_be_listed_and_sought(void) {
    Game game = game_new();
    retake_replay *replay = game_record(&game, NULL);
    retake_event event = RETAKE_INIT(retake_event);
    retake_playback *playback;
    retake_event_list *list;
    size_t count;
    bool found;
    Goal goal;
    OK(retake_playback_new(replay, game.schema, &playback));
    OK(retake_playback_seek_tick(playback, 60));
    OK(retake_playback_seek_next_event(playback, "Goal", &found));
    CHECK(found && frame_of(advance(playback, 0)).tick == 75);
    OK(retake_playback_seek_previous_event(playback, NULL, &found));
    CHECK(found && frame_of(advance(playback, 0)).tick == 50);
    FAILS(retake_playback_seek_next_event(playback, "Gaol", &found), INVALID, "nearest is `Goal`");

    OK(retake_event_list_new(playback, "Goal", &list));
    retake_playback_free(playback);
    OK(retake_event_list_count(list, &count));
    OK(retake_event_list_get(list, 2, &event));
    OK(retake_event_list_read(list, 2, game.goal, &goal));
    CHECK(count == 4 && event.time == 7.5 && event.subject == game.cars[0] && goal.score == 3);
    FAILS(retake_event_list_read(list, 2, game.body, &goal), INVALID, "the event is `Goal`");
    FAILS(retake_event_list_get(list, 4, &event), OUT_OF_RANGE, "there are 4");
    retake_event_list_free(list);
    retake_replay_free(replay);
    game_free(game);
}

static void a_frame_tells_what_changed(void) {
    Game game = game_new();
    retake_world *world = game.world;
    retake_spawn part = {.size = sizeof part, .key = "spoiler", .parent = game.cars[0]};
    retake_entity_info info = RETAKE_INIT(retake_entity_info), old = info;
    retake_entity spoiler, entities[3];
    retake_change kinds[3];
    Body before[3], after[3], bodies[] = {{1, 1}, {2, 2}};
    size_t count;
    OK(retake_world_spawn(world, "", &part, &spoiler));
    OK(retake_world_set(world, game.body, game.cars, 0, bodies, 0, 2));
    OK(retake_world_end_tick(world));
    OK(retake_world_change(world, 2, kinds, &info, NULL));
    CHECK(kinds[0] == RETAKE_CHANGE_SPAWNED && info.key_home == game.cars[0]);

    OK(retake_world_set(world, game.body, game.cars, 0, &bodies[1], 0, 1));
    OK(retake_world_remove(world, game.cars[1], "Body"));
    OK(retake_world_set_owner(world, game.cars[1], true, 9));
    OK(retake_world_teleport(world, game.cars[0]));
    OK(retake_world_despawn(world, spoiler));
    OK(retake_world_end_tick(world));
    CHECK(frame_of(world).change_count == 3);
    OK(retake_world_change(world, 0, kinds, &info, &old));
    CHECK(kinds[0] == RETAKE_CHANGE_RELINKED && old.owner == 2 && info.owner == 9 && !info.key.data);
    OK(retake_world_change(world, 1, kinds, &info, NULL));
    CHECK(kinds[0] == RETAKE_CHANGE_KEY_GONE && strcmp(info.key.data, "spoiler") == 0);
    OK(retake_world_change(world, 2, kinds, &info, NULL));
    CHECK(kinds[0] == RETAKE_CHANGE_DESPAWNED && info.id == spoiler);

    OK(retake_world_changes_of(world, game.body, entities, kinds, before, after, 0, 3, &count));
    CHECK(count == 2 && kinds[0] == RETAKE_CHANGE_CHANGED && before[0].x == 1 && after[0].x == 2);
    CHECK(kinds[1] == RETAKE_CHANGE_REMOVED && entities[1] == game.cars[1] && before[1].x == 2);
    OK(retake_world_changes_of(world, game.body, NULL, NULL, NULL, NULL, 0, 0, &count));
    CHECK(count == 2);
    OK(retake_world_teleported(world, entities, 3, &count));
    CHECK(count == 1 && entities[0] == game.cars[0]);
    OK(retake_world_entities(world, game.body, entities, 3, &count));
    CHECK(count == 1);
    game_free(game);
}

int main(void) {
    the_controls_move_the_clock();
    events_can_be_listed_and_sought();
    a_frame_tells_what_changed();
}
