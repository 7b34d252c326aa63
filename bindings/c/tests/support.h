// Checks, and a small game that the tests share.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "retake.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == RETAKE_OK)
#define FAILS(call, status, words) \
    CHECK((call) == RETAKE_ERROR_##status && strstr(retake_last_error(), words))
#define DEFINITION(row, list) \
    (retake_definition) { \
        .size = sizeof(retake_definition), .name = #row, .row_size = sizeof(row), \
        .fields = list, .field_count = COUNT(list) \
    }

static inline void check(bool holds, const char *condition, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: %s\nlast error: %s\n", file, line, condition, retake_last_error());
        exit(EXIT_FAILURE);
    }
}

// Frees the buffer.
static inline bool holds_text(retake_buffer *buffer, const char *part) {
    bool found = strstr(buffer->data, part) != NULL;
    if (!found) fprintf(stderr, "found %s\n", buffer->data);
    retake_buffer_free(buffer);
    return found;
}

static inline retake_layout *layout_of(retake_definition definition) {
    retake_layout *layout;
    OK(retake_layout_new(&definition, &layout));
    return layout;
}

static inline retake_schema *schema_of(retake_layout *component, retake_layout *event) {
    retake_schema_options options = {
        .size = sizeof options, .components = &component, .component_count = 1,
        .events = &event, .event_count = event != NULL, .tick_rate = 10,
    };
    retake_schema *schema;
    OK(retake_schema_new(&options, &schema));
    return schema;
}

typedef struct Body {
    float x;
    int32_t health;
} Body;

typedef struct Goal {
    uint8_t score;
} Goal;

typedef struct Game {
    retake_layout *body, *goal;
    retake_schema *schema;
    retake_world *world;
    retake_entity cars[2];
    int tick;
} Game;

// Two cars at 10 ticks a second, owned by players 1 and 2, who alone see their health.
static inline Game game_new(void) {
    retake_field body[] = {RETAKE_FIELD(Body, x, RETAKE_F32), RETAKE_FIELD(Body, health, RETAKE_I32)};
    retake_field goal[] = {RETAKE_FIELD(Goal, score, RETAKE_U8)};
    Game game = {0};
    body[1].audience = RETAKE_AUDIENCE_OWNER;
    game.body = layout_of(DEFINITION(Body, body));
    game.goal = layout_of(DEFINITION(Goal, goal));
    game.schema = schema_of(game.body, game.goal);
    OK(retake_world_new(game.schema, &game.world));
    for (unsigned i = 0; i < 2; i++) {
        retake_spawn spawn = {.size = sizeof spawn, .has_owner = true, .owner = i + 1};
        OK(retake_world_spawn(game.world, i ? "blue" : "red", &spawn, &game.cars[i]));
    }
    return game;
}

// The first car is at `tick` and the second at `-tick`. The first scores every 25 ticks.
static inline void game_run(Game *game, retake_recorder *recorder, int ticks) {
    for (; ticks > 0; ticks--, game->tick++) {
        Body bodies[] = {{(float)game->tick, 70}, {(float)-game->tick, 80}};
        Goal goal = {(uint8_t)(game->tick / 25)};
        OK(retake_world_set(game->world, game->body, game->cars, 0, bodies, 0, 2));
        if (game->tick % 25 == 0 && goal.score > 0) {
            OK(retake_world_emit(game->world, game->goal, game->cars[0], &goal));
        }
        OK(retake_world_end_tick(game->world));
        OK(retake_recorder_record(recorder, game->world));
    }
}

// Frees the recorder, and opens what it wrote to `match.retake`.
static inline retake_replay *finish(retake_recorder *recorder) {
    retake_replay *replay;
    OK(retake_recorder_finish(recorder, INFINITY));
    retake_recorder_free(recorder);
    OK(retake_replay_open("match.retake", NULL, &replay));
    return replay;
}

static inline retake_replay *game_record(Game *game, const retake_recorder_options *options) {
    retake_recorder *recorder;
    OK(retake_recorder_create("match.retake", game->schema, options, &recorder));
    game_run(game, recorder, 101);
    return finish(recorder);
}

static inline void game_free(Game game) {
    retake_schema_free(game.schema);
    retake_layout_free(game.body);
    retake_layout_free(game.goal);
    retake_world_free(game.world);
}

static inline retake_frame frame_of(retake_world *world) {
    retake_frame frame = RETAKE_INIT(retake_frame);
    OK(retake_world_frame(world, &frame));
    return frame;
}

// Advances, and gives the world.
static inline retake_world *advance(retake_playback *playback, double elapsed) {
    retake_world *world;
    OK(retake_playback_advance(playback, elapsed));
    OK(retake_playback_world(playback, &world));
    return world;
}
