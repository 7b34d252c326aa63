// Default settings lose nothing and leak nothing.

#define _POSIX_C_SOURCE 200809L
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

static retake_extent extent_of(const char *path) {
    retake_extent extent = RETAKE_INIT(retake_extent);
    retake_replay *replay;
    OK(retake_replay_open(path, NULL, &replay));
    OK(retake_replay_extent(replay, &extent));
    retake_replay_free(replay);
    return extent;
}

static void record(const char *path, const retake_recorder_options *options, int ticks) {
    Game game = game_new();
    retake_recorder *recorder;
    OK(retake_recorder_create(path, game.schema, options, &recorder));
    game_run(&game, recorder, ticks);
    retake_recorder_free(recorder);
    game_free(game);
}

static size_t count_events(retake_replay *replay) {
    retake_playback *playback;
    retake_event_list *list;
    size_t count;
    OK(retake_playback_new(replay, NULL, &playback));
    OK(retake_event_list_new(playback, NULL, &list));
    OK(retake_event_list_count(list, &count));
    retake_event_list_free(list);
    retake_playback_free(playback);
    return count;
}

static retake_replay *filtered(retake_replay *replay, retake_filter filter) {
    retake_clip clip = {.size = sizeof clip, .filter = &filter};
    retake_buffer bytes;
    retake_replay *kept;
    filter.size = sizeof filter;
    OK(retake_replay_write_clip(replay, &clip, &bytes));
    OK(retake_replay_from_bytes(bytes.data, bytes.length, NULL, &kept));
    retake_buffer_free(&bytes);
    return kept;
}

// A recorder whose writer is stuck on a full pipe, until `copier` is sent a line.
typedef struct Stalled {
    retake_recorder *recorder;
    FILE *copier;
} Stalled;

static Stalled stall(Game *game, const retake_recorder_options *options, const char *command) {
    static char ballast[1 << 20];
    Stalled stalled;
    remove("pipe");
    CHECK(mkfifo("pipe", 0600) == 0 && (stalled.copier = popen(command, "w")));
    OK(retake_recorder_create("pipe", game->schema, options, &stalled.recorder));
    OK(retake_recorder_attach(stalled.recorder, "ballast", ballast, sizeof ballast));
    return stalled;
}

static void a_full_queue_drops_nothing(void) {
    retake_recorder_options options = {.size = sizeof options, .queue_bytes = 1};
    record("full.retake", &options, 500);
    CHECK(extent_of("full.retake").frames == 500 && extent_of("full.retake").dropped_ticks == 0);
}

static void the_dropping_mode_keeps_events_and_says_what_it_dropped(void) {
    Game game = game_new();
    retake_recorder_options options = {.size = sizeof options, .queue_bytes = 1, .mode = RETAKE_MODE_DROPPING};
    Stalled stalled = stall(&game, &options, "exec 3<pipe; read -r gate; cat <&3 >dropped.retake");
    retake_replay *replay;
    uint64_t ticks;
    game_run(&game, stalled.recorder, 101);
    OK(retake_recorder_skipped_ticks(stalled.recorder, &ticks));
    CHECK(ticks == 100 && fputs("\n", stalled.copier) >= 0 && fflush(stalled.copier) == 0);
    FAILS(retake_recorder_finish(stalled.recorder, INFINITY), SKIPPED, "100 ticks");
    retake_recorder_free(stalled.recorder);
    CHECK(pclose(stalled.copier) == 0);
    OK(retake_replay_open("dropped.retake", NULL, &replay));
    CHECK(extent_of("dropped.retake").dropped_ticks == 100 && count_events(replay) == 4);
    retake_replay_free(replay);
    game_free(game);
}

static void freeing_waits_for_a_slow_disk(void) {
    Game game = game_new();
    Stalled stalled = stall(&game, NULL, "exec 3<pipe; read -r gate; sleep 0.5; touch woke; cat <&3 >slow.retake");
    game_run(&game, stalled.recorder, 101);
    CHECK(fputs("\n", stalled.copier) >= 0 && fflush(stalled.copier) == 0);
    retake_recorder_free(stalled.recorder);
    CHECK(access("woke", F_OK) == 0 && pclose(stalled.copier) == 0);
    CHECK(extent_of("slow.retake").is_complete && extent_of("slow.retake").frames == 101);
    game_free(game);
}

static void a_file_is_moved_aside_unless_it_is_to_be_replaced(void) {
    retake_recorder_options options = {.size = sizeof options, .file_flags = RETAKE_FILE_REPLACE};
    retake_clip clip = {.size = sizeof clip, .to_bound = RETAKE_BOUND_TICK};
    retake_replay *replay;
    record("race.retake", NULL, 3);
    record("race.retake", NULL, 4);
    record("race.retake", &options, 5);
    CHECK(extent_of("race.1.retake").frames == 3 && extent_of("race.retake").frames == 5);
    CHECK(access("race.2.retake", F_OK) != 0);

    OK(retake_replay_open("race.retake", NULL, &replay));
    OK(retake_replay_save_clip(replay, NULL, "goal.retake"));
    OK(retake_replay_save_clip(replay, NULL, "goal.retake"));
    clip.file_flags = RETAKE_FILE_REPLACE;
    OK(retake_replay_save_clip(replay, &clip, "goal.retake"));
    CHECK(extent_of("goal.1.retake").frames == 5 && extent_of("goal.retake").frames == 1);
    CHECK(access("goal.2.retake", F_OK) != 0);
    clip.file_flags = 6;
    FAILS(retake_replay_save_clip(replay, &clip, "goal.retake"), INVALID, "`retake_file_flags`");
    retake_replay_free(replay);
}

// The sizes are those of the first release on a 64-bit machine. What follows must go untouched.
static void structs_of_the_first_release_still_serve(void) {
    retake_recorder_options options = {.size = 64, .stall_timeout = -1, .file_flags = 99};
    retake_clip clip = {.size = 48, .file_flags = 99};
    retake_extent extent = {.size = 64, .dropped_ticks = 99};
    retake_replay *replay;
    record("old.retake", &options, 3);
    OK(retake_replay_open("old.retake", NULL, &replay));
    OK(retake_replay_save_clip(replay, &clip, "old.retake"));
    OK(retake_replay_extent(replay, &extent));
    CHECK(extent.frames == 3 && extent.dropped_ticks == 99);
    retake_replay_free(replay);
}

static bool has(retake_replay *replay, const char *attachment) {
    retake_buffer bytes;
    bool found = retake_replay_attachment(replay, attachment, &bytes) == RETAKE_OK;
    retake_buffer_free(&bytes);
    return found;
}

static void attachments_go_only_to_their_audience(void) {
    Game game = game_new();
    retake_recorder *recorder;
    OK(retake_recorder_create("match.retake", game.schema, NULL, &recorder));
    OK(retake_recorder_attach(recorder, "log", "x", 1));
    OK(retake_recorder_attach_for(recorder, "cover", "x", 1, RETAKE_AUDIENCE_ALL, false, 0));
    OK(retake_recorder_attach_for(recorder, "voice", "x", 1, RETAKE_AUDIENCE_OWNER, true, 2));
    FAILS(retake_recorder_attach_for(recorder, "plan", "x", 1, RETAKE_AUDIENCE_TEAM, false, 0), INVALID, "owner");
    game_run(&game, recorder, 2);
    retake_replay *replay = finish(recorder);
    retake_replay *open = filtered(replay, (retake_filter){.view = RETAKE_VIEW_PUBLIC});
    retake_replay *own = filtered(replay, (retake_filter){.view = RETAKE_VIEW_SEEN_BY, .owner = 2});
    CHECK(has(replay, "log") && !has(open, "log") && !has(own, "log"));
    CHECK(has(open, "cover") && !has(open, "voice") && has(own, "voice"));
    retake_replay_free(own);
    retake_replay_free(open);
    retake_replay_free(replay);
    game_free(game);
}

static void an_event_outlives_a_subject_of_one_tick(void) {
    Game game = game_new();
    retake_recorder *recorder;
    retake_entity spark;
    bool matches;
    OK(retake_recorder_create("match.retake", game.schema, NULL, &recorder));
    OK(retake_world_spawn(game.world, "spark", NULL, &spark));
    OK(retake_world_emit(game.world, game.goal, spark, &(Goal){1}));
    OK(retake_world_despawn(game.world, spark));
    game_run(&game, recorder, 1);
    OK(retake_world_event_matches(game.world, 0, game.goal, &matches));
    CHECK(matches);
    FAILS(retake_world_event_matches(game.world, 0, game.body, &matches), INVALID, "`Body`");
    retake_replay *replay = finish(recorder);
    retake_replay *kept = filtered(replay, (retake_filter){.without_templates = (const char *[]){"red", NULL}});
    retake_replay *dropped = filtered(replay, (retake_filter){.without_templates = (const char *[]){"spark", NULL}});
    CHECK(count_events(kept) == 1 && count_events(dropped) == 0);
    retake_replay_free(dropped);
    retake_replay_free(kept);
    retake_replay_free(replay);
    game_free(game);
}

int main(void) {
    a_full_queue_drops_nothing();
    the_dropping_mode_keeps_events_and_says_what_it_dropped();
    freeing_waits_for_a_slow_disk();
    a_file_is_moved_aside_unless_it_is_to_be_replaced();
    structs_of_the_first_release_still_serve();
    attachments_go_only_to_their_audience();
    an_event_outlives_a_subject_of_one_tick();
}
