// Records ten seconds to the path that it is given, plays them back, and checks the values.

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "retake.h"

#define TRY(call) require((call) == RETAKE_OK, retake_last_error())
#define CHECK(condition) require(condition, #condition)

enum { UNITS = 3, TICKS = 600, HIT_TICK = 300 };

typedef struct Body {
    float position[3];
    int32_t health;
} Body;

typedef struct Hit {
    retake_entity attacker;
    int32_t damage;
} Hit;

// The game's own struct. Strides let Retake read the entity and the body where they lie.
typedef struct Unit {
    retake_entity entity;
    Body body;
    float speed;
} Unit;

static retake_layout *body_layout, *hit_layout;
static retake_schema *schema;

static void require(bool holds, const char *reason) {
    if (!holds) {
        fprintf(stderr, "%s\n", reason);
        exit(EXIT_FAILURE);
    }
}

static retake_layout *define(const char *name, size_t size, retake_field *fields, size_t count) {
    retake_definition definition = RETAKE_INIT(retake_definition);
    retake_layout *layout;
    definition.name = name;
    definition.row_size = size;
    definition.fields = fields;
    definition.field_count = count;
    TRY(retake_layout_new(&definition, &layout));
    return layout;
}

static void describe(void) {
    retake_field body[] = {
        RETAKE_FIELD(Body, position, RETAKE_VEC3),
        RETAKE_FIELD(Body, health, RETAKE_I32),
    };
    retake_field hit[] = {
        RETAKE_FIELD(Hit, attacker, RETAKE_ENTITY),
        RETAKE_FIELD(Hit, damage, RETAKE_I32),
    };
    retake_schema_options options = RETAKE_INIT(retake_schema_options);

    body[0].precision = 0.01;
    body[0].role = "position";
    body_layout = define("Body", sizeof(Body), body, 2);
    hit_layout = define("Hit", sizeof(Hit), hit, 2);

    options.components = &body_layout;
    options.component_count = 1;
    options.events = &hit_layout;
    options.event_count = 1;
    options.tick_rate = 60;
    TRY(retake_schema_new(&options, &schema));
}

static void record(const char *path) {
    Unit units[UNITS];
    retake_world *world;
    retake_recorder *recorder;

    TRY(retake_world_new(schema, &world));
    TRY(retake_recorder_create(path, schema, NULL, &recorder));
    TRY(retake_recorder_set_meta_text(recorder, "title", "Three knights"));

    memset(units, 0, sizeof units);
    for (int i = 0; i < UNITS; i++) {
        TRY(retake_world_spawn(world, "knight", NULL, &units[i].entity));
        units[i].body.health = 100;
        units[i].speed = (float)(i + 1);
    }
    for (int tick = 0; tick < TICKS; tick++) {
        for (int i = 0; i < UNITS; i++) {
            units[i].body.position[0] = units[i].speed * (float)tick;
        }
        if (tick == HIT_TICK) {
            Hit hit = {units[1].entity, 60};
            units[0].body.health -= hit.damage;
            TRY(retake_world_emit(world, hit_layout, units[0].entity, &hit));
        }
        TRY(retake_world_set(world, body_layout, &units[0].entity, sizeof(Unit), &units[0].body,
                             sizeof(Unit), UNITS));
        TRY(retake_world_end_tick(world));
        TRY(retake_recorder_record(recorder, world));
    }
    TRY(retake_recorder_finish(recorder, INFINITY));
    retake_recorder_free(recorder);
    retake_world_free(world);
}

static void play(const char *path) {
    retake_entity knights[UNITS];
    Body bodies[UNITS];
    size_t count = 0;
    int hits = 0;
    retake_clock clock = RETAKE_INIT(retake_clock);
    retake_replay *replay;
    retake_playback *playback;
    retake_world *world;

    TRY(retake_replay_open(path, NULL, &replay));
    TRY(retake_playback_new(replay, schema, &playback));
    TRY(retake_playback_world(playback, &world));
    retake_replay_free(replay);

    // A game does this once each time it draws.
    while (!clock.is_at_end) {
        retake_frame frame = RETAKE_INIT(retake_frame);
        TRY(retake_playback_advance(playback, 1.0 / 144));
        TRY(retake_playback_clock(playback, &clock));
        TRY(retake_world_frame(world, &frame));

        for (size_t i = 0; i < frame.change_count; i++) {
            retake_entity_info info = RETAKE_INIT(retake_entity_info);
            retake_change kind;
            TRY(retake_world_change(world, i, &kind, &info, NULL));
            if (kind == RETAKE_CHANGE_SPAWNED) {
                CHECK(count < UNITS && strcmp(info.template_name.data, "knight") == 0);
                knights[count++] = info.id;
            }
        }
        for (size_t i = 0; i < frame.event_count; i++, hits++) {
            retake_event event = RETAKE_INIT(retake_event);
            Hit hit;
            TRY(retake_world_event(world, i, &event));
            TRY(retake_world_read_event(world, i, hit_layout, &hit));
            CHECK(event.tick == HIT_TICK && event.subject == knights[0]);
            CHECK(hit.attacker == knights[1] && hit.damage == 60);
        }
        TRY(retake_playback_sample(playback, body_layout, knights, 0, bodies, 0, count, NULL));
        for (size_t i = 0; i < count; i++) {
            double expected = (double)(i + 1) * clock.elapsed * 60;
            CHECK(fabs(bodies[i].position[0] - expected) < 0.01);
        }
    }
    CHECK(count == UNITS && hits == 1 && bodies[0].health == 40);

    TRY(retake_playback_seek(playback, 2));
    TRY(retake_playback_advance(playback, 0));
    TRY(retake_world_get(world, body_layout, knights, 0, bodies, 0, count, NULL));
    CHECK(bodies[0].position[0] == 120 && bodies[0].health == 100);
    retake_playback_free(playback);
}

int main(int argc, char **argv) {
    require(argc == 2, "usage: record PATH");
    describe();
    record(argv[1]);
    play(argv[1]);
    retake_schema_free(schema);
    retake_layout_free(body_layout);
    retake_layout_free(hit_layout);
    printf("Recorded %d ticks to %s, and played them back.\n", TICKS, argv[1]);
    return EXIT_SUCCESS;
}
