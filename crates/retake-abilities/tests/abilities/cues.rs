use retake::Player;
use retake_abilities::CueKind::{Ended, Fired, Running, Started};
use retake_abilities::{CueTracker, Turn};

use crate::solo::Solo;
use crate::table::{Table, kinds, lag};

#[test]
fn cue_fires_exactly_once() {
    // The owner, and observers on a good link and a bad one.
    let links = [lag(200), lag(0), lag(150).loss(0.2)];
    for always_roll_back in [false, true] {
        let mut table = Table::with(&links, 3, always_roll_back);
        table.tap("glow");
        table.tap("fireball");
        // It is news to the owner, and over, within the ticks that they rerun.
        table.inflict(0, "spark");
        for _ in 0..100 {
            table.inflict(0, "sting");
            table.run(3);
        }
        assert!(table.seats[0].client.stats().corrections > 50);
        let mut watchers: Vec<_> = table.seats.iter().map(|seat| seat.cues.clone()).collect();
        watchers.push(table.cues.clone());
        let schema = table.world.schema().clone();
        let mut player = Player::new(&table.replay(), &schema);
        let (mut tracker, mut replayed) = (CueTracker::new(), Vec::new());
        while let Some(frame) = player.step().unwrap() {
            replayed.extend(tracker.update(frame));
        }
        watchers.push(replayed);
        for notices in &watchers {
            assert_eq!(kinds(notices, "glow"), [Started, Ended]);
            assert_eq!(kinds(notices, "spark"), [Started, Ended]);
            assert_eq!(kinds(notices, "cast"), [Fired]);
        }
    }
}

#[test]
fn a_late_joiner_finds_a_cue_running() {
    let mut table = Table::new(&[lag(0)]);
    table.inflict(0, "glow");
    table.tap("fireball");
    table.run(18);
    table.join(lag(40), 0, false);
    table.run(60);
    let cues = &table.seats[1].cues;
    assert_eq!((kinds(cues, "glow"), cues.len()), (vec![Running, Ended], 2));
    assert!((20..35).contains(&cues[0].age), "{cues:?}");
}

#[test]
fn a_seek_restores_a_cue_with_its_age_and_fires_none() {
    let mut table = Table::new(&[lag(0)]);
    let (start, schema) = (table.server.next_tick(), table.world.schema().clone());
    table.inflict(0, "glow");
    table.tap("fireball");
    table.run(300);
    let (mut player, mut tracker) = (Player::new(&table.replay(), &schema), CueTracker::new());
    let mut seek = |tick| {
        let notices = tracker.update(player.seek_tick(tick).unwrap());
        notices.into_iter().map(|notice| (notice.kind, notice.age)).collect::<Vec<_>>()
    };
    assert_eq!(seek(start - 5), []);
    assert_eq!(seek(start + 20), [(Running, 20)]);
    assert_eq!(seek(start + 30), []);
    assert_eq!(seek(start + 60), [(Ended, 60)]);
    assert_eq!(seek(start + 10), [(Running, 10)]);
    assert_eq!(seek(start - 5), [(Ended, 0)]);
}

#[test]
fn two_cues_that_begin_alike_are_told_apart() {
    let toml = r#"
    effects.brief = { duration = 0.5, cues = ["glow"] }
    effects.long = { duration = 8, cues = ["glow"] }"#;
    let mut game = Solo::new(toml, &[]);
    assert!(game.suffer("brief") && game.suffer("long"));
    game.wait(150);
    let notices: Vec<_> = game.cues.iter().map(|cue| (cue.0, cue.1)).collect();
    assert_eq!(notices, [(1, Started), (1, Started), (6, Ended), (81, Ended)]);
}

#[test]
fn a_cue_fires_where_turns_have_a_clock_of_their_own() {
    let mut game = Solo::new("", &[]);
    game.wait(100);
    let mut run = game.rules.run(&mut game.world, Turn::authority(2));
    run.fire_cue(game.hero, "flash", None).unwrap();
    game.tick = 2;
    game.wait(1);
    assert_eq!(game.cues, [(2, Fired, "flash".into())]);
}

#[test]
fn a_flood_of_one_cue_is_bounded_and_spares_the_others() {
    let mut game = Solo::new("", &[]);
    let hero = game.hero;
    for cue in ["flash"; 600].into_iter().chain(["glow"]) {
        game.run().fire_cue(hero, cue, None).unwrap();
    }
    game.wait(40);
    assert_eq!((game.cues.len(), &*game.cues[512].2), (513, "glow"));
}
