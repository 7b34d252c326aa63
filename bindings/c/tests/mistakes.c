// What a caller can get wrong.

#include "support.h"

static void layouts_are_checked(void) {
    retake_field fields[] = {RETAKE_FIELD(Body, x, RETAKE_F64), RETAKE_FIELD(Body, health, RETAKE_I32)};
    retake_definition definition = DEFINITION(Body, fields);
    retake_layout *layout = (retake_layout *)&definition;
    FAILS(retake_layout_new(&definition, &layout), SCHEMA, "Body: `x` overlaps `health`");
    CHECK(layout == NULL);
    fields[0].type = RETAKE_VEC3;
    FAILS(retake_layout_new(&definition, &layout), SCHEMA, "Body: x: it lies past the 8 bytes");
    fields[0].type = 0;
    FAILS(retake_layout_new(&definition, &layout), SCHEMA, "0 is not a `retake_type`");
    fields[0].type = RETAKE_BOOL;
    fields[0].precision = 1;
    FAILS(retake_layout_new(&definition, &layout), SCHEMA, "cannot have a precision");
    fields[0].blend = 77;
    FAILS(retake_layout_new(&definition, &layout), INVALID, "77 is not a `retake_blend`");
    fields[0].name = NULL;
    FAILS(retake_layout_new(&definition, &layout), INVALID, "is null");
}

static void structs_may_come_from_a_newer_header(void) {
    Game game = game_new();
    struct { retake_spawn known; uint64_t added; } spawn = {{.size = sizeof spawn}, 0};
    struct { retake_entity_info known; uint64_t added; } info = {{.size = sizeof info}, 5};
    retake_entity entity;
    OK(retake_world_spawn(game.world, "ball", &spawn.known, &entity));
    OK(retake_world_info(game.world, entity, &info.known));
    CHECK(info.known.id == entity && info.known.size == sizeof info && info.added == 0);
    spawn.added = 1;
    FAILS(retake_world_spawn(game.world, "ball", &spawn.known, &entity), UNSUPPORTED, "lacks");
    spawn.known.size = 0;
    FAILS(retake_world_spawn(game.world, "ball", &spawn.known, &entity), INVALID,
          "set it to `sizeof(retake_spawn)`");
    game_free(game);
}

static void arguments_are_checked(void) {
    Game game = game_new();
    Body bodies[2] = {{0, 0}, {0, 0}};
    retake_entity entity;
    retake_recorder *recorder;
    size_t count;
    FAILS(retake_world_spawn(game.world, "ball", NULL, NULL), INVALID, "`entity` is null");
    FAILS(retake_world_spawn(game.world, "\xC3", NULL, &entity), INVALID, "not UTF-8");
    OK(retake_world_entities(game.world, NULL, NULL, 0, &count));
    CHECK(count == 2);
    FAILS(retake_world_despawn(game.world, UINT64_MAX), INVALID, "not an entity");
    FAILS(retake_world_set(game.world, game.body, game.cars, 0, NULL, 0, 2), INVALID, "`rows`");
    FAILS(retake_world_set(game.world, game.body, game.cars, 0, bodies, 4, 2), INVALID, "stride");
    FAILS(retake_world_set(game.world, game.body, game.cars, 0, bodies, 0, SIZE_MAX), INVALID, "items");
    FAILS(retake_world_set(game.world, game.goal, game.cars, 0, bodies, 0, 2), INVALID, "`Goal`");
    OK(retake_world_set(game.world, game.body, NULL, 0, NULL, 0, 0));
    FAILS(retake_world_set_json(game.world, game.cars[0], "Body", "{"), INVALID, "not JSON");
    FAILS(retake_world_end_tick_at(game.world, 1, NAN), INVALID, "`time`");

    FAILS(retake_recorder_create("none/x.retake", game.schema, NULL, &recorder), IO, "none/x");
    OK(retake_recorder_create("match.retake", game.schema, NULL, &recorder));
    FAILS(retake_recorder_record(recorder, game.world), NOT_FOUND, "not been ended");
    OK(retake_world_end_tick_at(game.world, 5, RETAKE_TIME_OF_TICK));
    FAILS(retake_world_end_tick_at(game.world, 5, 9), INVALID, "ticks must rise");
    OK(retake_world_despawn(game.world, game.cars[0]));
    FAILS(retake_recorder_record(recorder, game.world), NOT_FOUND, "not been ended");
    retake_replay_free(finish(recorder));
    game_free(game);
}

static void files_are_not_trusted(void) {
    Game game = game_new();
    retake_replay *replay = game_record(&game, NULL), *broken;
    retake_limits limits = {.size = sizeof limits, .entities = 1};
    retake_playback *playback;
    retake_buffer bytes, report;
    FAILS(retake_replay_from_bytes("Not a replay at all", 19, NULL, &broken), NOT_A_REPLAY, "");

    OK(retake_replay_write_clip(replay, NULL, &bytes));
    OK(retake_replay_from_bytes(bytes.data, bytes.length, &limits, &broken));
    OK(retake_playback_new(broken, NULL, &playback));
    FAILS(retake_playback_advance(playback, 0), LIMIT, "`entities`");
    retake_playback_free(playback);
    retake_replay_free(broken);

    bytes.data[bytes.length * 2 / 3] ^= 1;
    OK(retake_replay_from_bytes(bytes.data, bytes.length, NULL, &broken));
    FAILS(retake_replay_save_clip(broken, NULL, "clip.retake"), DAMAGED, "lost");
    OK(retake_playback_new(broken, NULL, &playback));
    retake_world *world = advance(playback, INFINITY);
    OK(retake_playback_damage(playback, &report));
    CHECK(holds_text(&report, "lost"));

    FAILS(retake_world_end_tick(world), INVALID, "can only be read");
    FAILS(retake_playback_advance(playback, -1), INVALID, "`elapsed`");
    FAILS(retake_playback_seek(playback, 1e300), OUT_OF_RANGE, "");
    retake_world_free(world);
    retake_playback_free(playback);
    retake_buffer_free(&bytes);
    retake_buffer_free(&bytes);
    retake_replay_free(broken);
    retake_replay_free(replay);
    game_free(game);
}

int main(void) {
    layouts_are_checked();
    structs_may_come_from_a_newer_header();
    arguments_are_checked();
    files_are_not_trusted();
}
