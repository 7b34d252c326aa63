// An old replay in a new build.

#include "support.h"

typedef struct Car {
    int64_t armour;
    uint8_t fuel;
    double x;
} Car;

static void to_hundredths(void *user, const void *old_row, void *new_row) {
    ((Car *)new_row)->x = ((const Body *)old_row)->x * *(double *)user;
}

// The first car at tick 40. Checks that the report has these words.
static Car read_as(retake_replay *replay, retake_schema *schema, retake_layout *layout,
                   const char *words) {
    retake_playback *playback;
    retake_buffer report;
    bool has_loss;
    Car car;
    OK(retake_playback_new(replay, schema, &playback));
    OK(retake_world_get(advance(playback, 4), layout, &(retake_entity){1}, 0, &car, 0, 1, NULL));
    OK(retake_playback_compatibility(playback, &has_loss, &report));
    CHECK(has_loss && holds_text(&report, words));
    retake_playback_free(playback);
    retake_schema_free(schema);
    retake_layout_free(layout);
    return car;
}

int main(void) {
    Game game = game_new();
    retake_replay *replay = game_record(&game, NULL);
    retake_field fields[] = {
        RETAKE_FIELD(Car, armour, RETAKE_I64),
        RETAKE_FIELD(Car, fuel, RETAKE_U8),
        RETAKE_FIELD(Car, x, RETAKE_F64),
    };
    retake_definition definition = DEFINITION(Car, fields);
    fields[0].was = (const char *[]){"health", NULL};
    definition.was = (const char *[]){"Body", NULL};
    definition.defaults = &(Car){.fuel = 50};
    retake_layout *layout = layout_of(definition);
    Car car = read_as(replay, schema_of(layout, NULL), layout, "Car.fuel: defaulted");
    CHECK(car.armour == 70 && car.fuel == 50 && car.x == 40);

    retake_schema *schema;
    uint32_t version;
    OK(retake_replay_schema(replay, &schema));
    OK(retake_schema_version_of(schema, "Body", &version));
    CHECK(version == 1);
    retake_schema_free(schema);

    definition.version = 2;
    layout = layout_of(definition);
    retake_conversion conversion = {sizeof conversion, game.body, layout, to_hundredths, &(double){100}};
    retake_schema_options options = {
        .size = sizeof options, .components = &layout, .component_count = 1,
        .conversions = &conversion, .conversion_count = 1,
    };
    OK(retake_schema_new(&options, &schema));
    CHECK(read_as(replay, schema, layout, "converted").x == 4000);
    retake_replay_free(replay);
    game_free(game);
}
