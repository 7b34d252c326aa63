// Every kind of member, from a row to a file and back.

#include "support.h"

typedef struct Slot {
    retake_text item;
    uint16_t count;
} Slot;

typedef struct Everything {
    bool flag;
    int8_t i8;
    int16_t i16;
    int64_t i64;
    uint32_t u32;
    uint64_t u64;
    double f64;
    float vec2[2], vec4[4], quat[4], wheels[3];
    int16_t stance;
    retake_entity target;
    retake_text name;
    char tag[4];
    retake_span blob, bag;
    Slot held;
} Everything;

static retake_layout *everything(void) {
    retake_field slot[] = {
        RETAKE_FIELD(Slot, item, RETAKE_STRING),
        RETAKE_FIELD(Slot, count, RETAKE_U16),
    };
    retake_field fields[] = {
        RETAKE_FIELD(Everything, wheels, RETAKE_F32),  RETAKE_FIELD(Everything, stance, RETAKE_I16),
        RETAKE_FIELD(Everything, tag, RETAKE_CHARS),   RETAKE_FIELD(Everything, bag, RETAKE_STRUCT),
        RETAKE_FIELD(Everything, held, RETAKE_STRUCT), RETAKE_FIELD(Everything, flag, RETAKE_BOOL),
        RETAKE_FIELD(Everything, i8, RETAKE_I8),       RETAKE_FIELD(Everything, i16, RETAKE_I16),
        RETAKE_FIELD(Everything, i64, RETAKE_I64),     RETAKE_FIELD(Everything, u32, RETAKE_U32),
        RETAKE_FIELD(Everything, u64, RETAKE_U64),     RETAKE_FIELD(Everything, f64, RETAKE_F64),
        RETAKE_FIELD(Everything, vec2, RETAKE_VEC2),   RETAKE_FIELD(Everything, vec4, RETAKE_VEC4),
        RETAKE_FIELD(Everything, quat, RETAKE_QUAT),   RETAKE_FIELD(Everything, blob, RETAKE_BYTES),
        RETAKE_FIELD(Everything, name, RETAKE_STRING), RETAKE_FIELD(Everything, target, RETAKE_ENTITY),
    };
    retake_layout *inner = layout_of(DEFINITION(Slot, slot)), *layout;
    fields[0].length = 3;
    fields[0].precision = 0.5;
    fields[1].variants = (const char *[]){"stand", "crouch", NULL};
    fields[1].variant_values = (int64_t[]){0, -7};
    fields[2].length = 4;
    fields[3].length = RETAKE_LIST;
    fields[3].layout = fields[4].layout = inner;
    layout = layout_of(DEFINITION(Everything, fields));
    retake_layout_free(inner);
    return layout;
}

static void every_type_comes_back(void) {
    Slot bag[] = {{{"rope", 4}, 2}, {{NULL, 0}, 65535}};
    Everything back, row = {
        true, INT8_MIN, INT16_MIN, INT64_MIN, UINT32_MAX, UINT64_MAX, 0.1, {1, 2}, {1, 2, 3, 4},
        {0, 1, 0, 0}, {0.4f, 1.1f, -2}, -7, 0, {"Zo\xC3\xAB\0!", 6}, {'f', 'u', 'l', 'l'},
        {"\0\xFF", 2}, {bag, 2}, {{"axe", 3}, 1},
    };
    retake_layout *layout = everything();
    retake_schema *schema = schema_of(layout, NULL);
    retake_world *world, *played;
    retake_recorder *recorder;
    retake_playback *playback;
    retake_buffer json;

    OK(retake_world_new(schema, &world));
    OK(retake_world_spawn(world, "hero", NULL, &row.target));
    OK(retake_world_set(world, layout, &row.target, 0, &row, 0, 1));
    OK(retake_world_end_tick(world));
    OK(retake_recorder_create("match.retake", schema, NULL, &recorder));
    OK(retake_recorder_record(recorder, world));
    retake_replay *replay = finish(recorder);

    OK(retake_playback_new(replay, NULL, &playback));
    played = advance(playback, 0);
    OK(retake_world_get(played, layout, &row.target, 0, &back, 0, 1, NULL));
    CHECK(back.flag && back.i8 == INT8_MIN && back.i16 == INT16_MIN && back.i64 == INT64_MIN);
    CHECK(back.u32 == UINT32_MAX && back.u64 == UINT64_MAX && back.f64 == 0.1);
    CHECK(back.vec2[1] == 2 && back.vec4[3] == 4 && back.quat[1] == 1);
    CHECK(back.wheels[0] == 0.5f && back.wheels[1] == 1 && back.wheels[2] == -2);
    CHECK(back.stance == -7 && back.target == row.target && memcmp(back.tag, "full", 4) == 0);
    CHECK(back.name.length == 6 && memcmp(back.name.data, row.name.data, 7) == 0);
    CHECK(back.blob.count == 2 && memcmp(back.blob.data, "\0\xFF", 2) == 0);
    const Slot *slots = back.bag.data;
    CHECK(back.bag.count == 2 && strcmp(slots[0].item.data, "rope") == 0);
    CHECK(slots[1].count == 65535 && *slots[1].item.data == 0);
    CHECK(strcmp(back.held.item.data, "axe") == 0);
    OK(retake_world_get_json(played, row.target, "Everything", &json));
    CHECK(holds_text(&json, "\"stance\":\"crouch\",\"tag\":\"full\""));

    row.stance = 3;
    FAILS(retake_world_set(world, layout, &row.target, 0, &row, 0, 1), INVALID,
          "entity 1: Everything: stance: no variant is 3");
    row.stance = 0;
    bag[1].item = (retake_text){"\xFF", 1};
    FAILS(retake_world_set(world, layout, &row.target, 0, &row, 0, 1), INVALID,
          "bag: item 1: item: not UTF-8");
    row.bag.count = SIZE_MAX;
    FAILS(retake_world_set(world, layout, &row.target, 0, &row, 0, 1), LIMIT, "value_bytes");
    row.bag = (retake_span){NULL, 1};
    FAILS(retake_world_set(world, layout, &row.target, 0, &row, 0, 1), INVALID, "is null");
    OK(retake_world_set_json(world, row.target, "Everything", "{\"tag\": \"too long\"}"));
    FAILS(retake_world_get(world, layout, &row.target, 0, &back, 0, 1, NULL), INVALID,
          "tag: the member cannot hold \"too long\"");

    retake_playback_free(playback);
    retake_replay_free(replay);
    retake_world_free(world);
    retake_schema_free(schema);
    retake_layout_free(layout);
}

static void a_layout_may_name_some_fields_and_lie_unaligned(void) {
    Game game = game_new();
    retake_field health[] = {RETAKE_FIELD(Body, health, RETAKE_I32)};
    retake_definition definition = DEFINITION(Body, health);
    Body bodies[] = {{1, 0}, {2, 0}};
    char packed[11] = {0};
    health[0].offset = 1;
    definition.row_size = 5;
    retake_layout *layout = layout_of(definition);

    memcpy(packed + 7, &(int32_t){-9}, 4);
    OK(retake_world_set(game.world, game.body, game.cars, 0, bodies, 0, 2));
    OK(retake_world_set(game.world, layout, game.cars, 0, packed, 6, 2));
    OK(retake_world_get(game.world, game.body, game.cars, 0, bodies, 0, 2, NULL));
    CHECK(bodies[1].x == 2 && bodies[1].health == -9);
    retake_layout_free(layout);
    game_free(game);
}

static void a_refused_row_does_not_stop_the_others(void) {
    Game game = game_new();
    retake_entity entities[] = {99, game.cars[1]};
    Body bodies[] = {{1, 1}, {2, 2}}, back[] = {{-1, -1}, {-1, -1}};
    bool found[2];
    FAILS(retake_world_set(game.world, game.body, entities, 0, bodies, 0, 2), INVALID, "99");
    OK(retake_world_get(game.world, game.body, entities, 0, back, 0, 2, found));
    CHECK(!found[0] && back[0].x == -1 && found[1] && back[1].x == 2);
    FAILS(retake_world_get(game.world, game.body, entities, 0, back, 0, 2, NULL), NOT_FOUND,
          "entity 99 has no `Body`");
    game_free(game);
}

typedef struct Aim {
    uint8_t mode;
    float reach;
} Aim;

typedef struct Turret {
    retake_entity id;
    Aim aim;
} Turret;

static retake_layout *turret_layout(void) {
    retake_field aim[] = {RETAKE_FIELD(Aim, mode, RETAKE_U8), RETAKE_FIELD(Aim, reach, RETAKE_F32)};
    retake_field turret[] = {RETAKE_FIELD(Turret, aim, RETAKE_STRUCT)};
    aim[0].variants = (const char *[]){"idle", "track", NULL};
    aim[0].variant_values = (int64_t[]){9, 4};
    aim[1].precision = 0.5;
    retake_layout *inner = layout_of(DEFINITION(Aim, aim)), *layout;
    turret[0].layout = inner;
    layout = layout_of(DEFINITION(Turret, turret));
    retake_layout_free(inner);
    return layout;
}

static void refused_rows_cost_only_themselves_across_blocks(void) {
    enum { TURRETS = 400 };
    static Turret turrets[TURRETS], back[TURRETS];
    bool found[TURRETS];
    retake_layout *layout = turret_layout();
    retake_schema *schema = schema_of(layout, NULL);
    retake_world *world;
    OK(retake_world_new(schema, &world));
    for (int i = 0; i < TURRETS; i++) {
        OK(retake_world_spawn(world, "turret", NULL, &turrets[i].id));
        turrets[i].aim = (Aim){i % 3 ? 9 : 4, (float)i};
    }
    turrets[5].aim.reach = INFINITY;
    turrets[127].aim.mode = turrets[128].aim.mode = turrets[399].aim.mode = 0;
    turrets[300].id = 0;
    FAILS(retake_world_set(world, layout, &turrets->id, sizeof(Turret), turrets, 0, TURRETS),
          INVALID, "entity 6: Turret.aim.reach");
    turrets[300].id = 301;
    OK(retake_world_get(world, layout, &turrets->id, sizeof(Turret), back, 0, TURRETS, found));
    for (int i = 0; i < TURRETS; i++) {
        CHECK(found[i] == (i != 5 && i != 127 && i != 128 && i != 300 && i != 399));
        CHECK(!found[i] || (back[i].aim.mode == (i % 3 ? 9 : 4) && back[i].aim.reach == (float)i));
    }
    retake_world_free(world);
    retake_schema_free(schema);
    retake_layout_free(layout);
}

static void a_layout_is_matched_to_a_schema_that_differs_from_it(void) {
    const char *const aims[] = {"false", "true"};
    retake_layout *layout = turret_layout();
    for (size_t i = 0; i < COUNT(aims); i++) {
        char text[400];
        snprintf(text, sizeof text,
                 "{\"components\": {\"Turret\": {\"fields\": {\"aim\": {\"type\": \"struct\","
                 "\"optional\": %s, \"fields\": {\"ammo\": {\"type\": \"i64\"},"
                 "\"reach\": {\"type\": \"f64\"}, \"mode\": {\"type\": \"enum\","
                 "\"variants\": [\"broken\", \"track\", \"idle\"]}}}}}}}",
                 aims[i]);
        retake_schema_options options = {.size = sizeof options, .json = text};
        retake_schema *schema;
        retake_world *world;
        retake_buffer json;
        Turret turret = {0, {9, 1.25f}};
        OK(retake_schema_new(&options, &schema));
        OK(retake_world_new(schema, &world));
        OK(retake_world_spawn(world, "turret", NULL, &turret.id));
        OK(retake_world_set_json(world, turret.id, "Turret", "{\"aim\": {\"ammo\": 7}}"));
        FAILS(retake_world_get(world, layout, &turret.id, 0, &turret, 0, 1, NULL), INVALID,
              "the layout has no variant `broken`");
        OK(retake_world_set(world, layout, &turret.id, 0, &turret, 0, 1));
        OK(retake_world_get_json(world, turret.id, "Turret", &json));
        CHECK(holds_text(&json, "\"ammo\":7,\"reach\":1.25,\"mode\":\"idle\""));
        retake_world_free(world);
        retake_schema_free(schema);
    }
    retake_layout_free(layout);
}

int main(void) {
    refused_rows_cost_only_themselves_across_blocks();
    a_layout_is_matched_to_a_schema_that_differs_from_it();
    every_type_comes_back();
    a_layout_may_name_some_fields_and_lie_unaligned();
    a_refused_row_does_not_stop_the_others();
}
