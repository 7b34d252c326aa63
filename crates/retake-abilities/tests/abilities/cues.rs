use retake::Player;
use retake_abilities::CueKind::{Ended, Fired, Running, Started};
use retake_abilities::CueTracker;

use crate::table::{Table, kinds, lag};

#[test]
fn cue_fires_exactly_once() {
    // The owner, a listen server's own player, and an observer on a bad link.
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
