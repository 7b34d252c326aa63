//! Reads a replay in every way, after mending its checksums so that the decoders see the damage.
#![no_main]

use std::io;
use std::time::Duration;

use retake::{Filter, Playback, Player, Replay};

/// A few bytes can rightly hold thousands of frames.
const FRAMES: u64 = 400;
const FIRST_RECORD: usize = 9;
const SEGMENT: u8 = 2;
const BLOCK: u8 = 3;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut file = bytes.to_vec();
    mend_checksums(&mut file);
    if let Ok(replay) = Replay::builder().limits(retake_fuzz::limits()).from_bytes(file) {
        read(&replay);
    }
});

fn read(replay: &Replay) {
    let (mut player, mut reached, mut is_sound) = (Player::untyped(replay).checking(), None, true);
    // This one takes bridges, and leaves their checkpoints and all waypoints unread.
    let mut unchecked = Player::untyped(replay);
    for _ in 0..FRAMES {
        let Some(step) = player.step().transpose() else { break };
        let unchecked = unchecked.step().ok().flatten();
        is_sound &= step.is_ok();
        let Ok(frame) = step else { continue };
        let agrees = || unchecked.is_some_and(|it| it.world() == frame.world());
        assert!(!is_sound || agrees(), "playing differs from checking");
        frame.changes().iter().take(8).for_each(|change| _ = format!("{change:?}"));
        reached = Some(frame.tick());
    }
    // A seek has its own way through the decoder, and starts with no earlier segment behind it.
    if let Some(tick) = reached
        && let Ok(frame) = Player::untyped(replay).seek_tick(tick)
    {
        assert!(!is_sound || frame.world() == player.world(), "seeking differs from playing");
        seek_in_steps(replay, tick);
    }
    replay.events().take(100).flatten().for_each(|event| _ = event.row().to_value());
    replay.attachments().for_each(|mut it| _ = io::copy(&mut it, &mut io::sink()));

    let mut playback = Playback::new(player);
    _ = playback.seek_progress(0.7);
    for speed in [1.0, -1.0] {
        _ = playback.set_speed(speed);
        playback.play();
        _ = playback.advance(Duration::from_millis(110));
        playback
            .blending()
            .take(8)
            .for_each(|(entity, name)| _ = playback.sample_value(entity, name));
    }
    if replay.frames() <= FRAMES / 4 {
        _ = replay.clip().skip_damage().filter(Filter::new().public()).write(io::sink());
    }
}

/// Each call decodes a frame at least, so a seek to one of the first frames must soon end.
fn seek_in_steps(replay: &Replay, tick: u64) {
    let mut playback = Playback::new(Player::untyped(replay));
    playback.set_work_budget(Some(1));
    _ = playback.seek_tick(tick);
    let ends = |_| playback.advance(Duration::ZERO).is_err() || !playback.is_seeking();
    assert!((0..2 * FRAMES).any(ends), "a seek does not end");
}

/// Stops at the first record that does not fit.
fn mend_checksums(file: &mut [u8]) -> Option<()> {
    let (mut rest, mut chain) = (file.get_mut(FIRST_RECORD..)?, 0);
    loop {
        let (&kind, sized) = rest.split_first()?;
        let digits = 1 + sized.iter().take(4).position(|byte| byte & 0x80 == 0)?;
        let length =
            sized[..digits].iter().rfold(0, |high, low| high << 7 | usize::from(low & 0x7f));
        let record = rest.split_off_mut(..1 + digits + length)?;
        let mut hasher = crc32fast::Hasher::new_with_initial(if kind == BLOCK { chain } else { 0 });
        hasher.update(record);
        let checksum = hasher.finalize();
        rest.split_off_mut(..4)?.copy_from_slice(&checksum.to_le_bytes());
        if kind == SEGMENT || kind == BLOCK {
            chain = checksum;
        }
    }
}
