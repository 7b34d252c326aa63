//! What reverse play of a large world takes. One test, since the allocator counts every thread.

use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use peak_alloc::PeakAlloc;
use retake::{Entity, Mode, Playback, Player, Recorder, Replay, Replicate, Schema, World};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const MOVING: u64 = 2_100;
const TICKS: u64 = 130;
const TICK: Duration = Duration::from_millis(100);
/// A reader takes this much more than it needs.
const READ_AHEAD: usize = 16 << 10;

#[derive(Replicate, Default, Debug, PartialEq)]
struct Body {
    at: [u32; 4],
}

/// The numbers are noise, so each frame takes as many bytes as any other, and bytes read stand for work.
#[derive(Clone, Copy)]
struct Game {
    /// How many numbers of a body change. Fewer make for longer segments.
    changing: usize,
    /// The frame before which the clock jumps by a minute.
    pause: u64,
}

struct Recording {
    game: Game,
    file: Arc<[u8]>,
}

impl Game {
    fn body(self, id: u64, tick: u64) -> Body {
        let number = |part: usize| {
            let tick = if part < self.changing { tick } else { 0 };
            let mixed = (id << 24 | tick << 2 | part as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 48) as u32
        };
        Body { at: std::array::from_fn(number) }
    }

    /// Each frame is a block of its own.
    fn record(self) -> Recording {
        let builder = Recorder::builder(&schema()).mode(Mode::Inline).block_duration(TICK);
        let (mut recorder, mut world) = (builder.start(Vec::new()).unwrap(), World::new(&schema()));
        let entities: Vec<_> = (0..MOVING).map(|_| world.spawn("spark")).collect();
        for frame in 0..TICKS {
            let tick = if frame < self.pause { frame } else { frame + 600 };
            entities.iter().for_each(|&it| world.set(it, &self.body(it.id(), tick)).unwrap());
            if frame == self.pause {
                world.mark_gap();
            }
            recorder.record(world.end_tick_at(tick, None).unwrap()).unwrap();
        }
        Recording { game: self, file: recorder.finish().unwrap().into() }
    }
}

struct Counting(Cursor<Arc<[u8]>>, Arc<AtomicUsize>);

impl Read for Counting {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&count| _ = self.1.fetch_add(count, Relaxed))
    }
}

impl Seek for Counting {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(to)
    }
}

#[derive(Debug)]
struct Cost {
    /// The most frames that one call decoded.
    worst_call: usize,
    peak_bytes: usize,
}

/// Gets to some frame with `arrive`, turns round, and goes to the start by `stride` frames a call.
fn rewind(recording: &Recording, budget: usize, stride: u32, arrive: fn(&mut Playback)) -> Cost {
    let (Recording { game, file }, read) = (recording, Arc::new(AtomicUsize::new(0)));
    let replay = Replay::from_reader(Counting(Cursor::new(file.clone()), read.clone())).unwrap();
    let mut player = Player::new(&replay, &schema());
    (0..3).for_each(|_| _ = player.step().unwrap());
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    let mut playback = Playback::new(player);
    playback.set_memory_budget(budget);
    playback.set_skip_gaps(true);
    arrive(&mut playback);
    playback.set_speed(-f64::from(stride)).unwrap();
    let (mut most_read, mut shown) = (0, playback.frame().unwrap().tick());
    while !playback.is_at_end() {
        read.store(0, Relaxed);
        playback.advance(TICK).unwrap();
        most_read = most_read.max(read.load(Relaxed));
        let frame = playback.frame().unwrap();
        assert!(frame.tick() + u64::from(stride) <= shown.max(stride.into()), "it held at {shown}");
        shown = frame.tick();
        for id in (1..=MOVING).step_by(97).chain([MOVING]) {
            assert_eq!(frame.world().get(Entity::from_id(id).unwrap()), Some(game.body(id, shown)));
        }
    }
    assert_eq!(shown, 0);
    let worst_call = most_read.saturating_sub(READ_AHEAD).div_ceil(file.len() / TICKS as usize);
    Cost { worst_call, peak_bytes: HEAP.peak_usage() - before }
}

fn schema() -> Schema {
    Schema::builder().component::<Body>().tick_rate(10).build().unwrap()
}

fn play_to_end(playback: &mut Playback) {
    while !playback.is_at_end() {
        playback.advance(TICK).unwrap();
    }
}

/// Lands just after a checkpoint, where the seek itself passes few frames.
fn seek_in_reverse(playback: &mut Playback) {
    let checkpoint = playback.player().replay().checkpoint_ticks().nth(1).unwrap();
    playback.seek_tick(checkpoint + 1).unwrap();
    playback.set_speed(-1.0).unwrap();
    playback.advance(Duration::ZERO).unwrap();
}

fn seek_to_end_of_segment(playback: &mut Playback) {
    let checkpoints = playback.player().replay().checkpoint_ticks();
    let last = checkpoints.last().unwrap();
    playback.seek_tick(last - 1).unwrap();
    playback.advance(Duration::ZERO).unwrap();
}

#[test]
fn no_call_decodes_much_and_memory_stays_within_the_budget() {
    let [plain, paused, long] = [(4, TICKS), (4, 70), (1, TICKS)]
        .map(|(changing, pause)| Game { changing, pause }.record());
    let (roomy, tight) = (64 << 20, 6 << 20);
    let cases = [
        ("after playing", rewind(&plain, roomy, 1, play_to_end), 4, roomy),
        ("after a seek in reverse", rewind(&plain, roomy, 1, seek_in_reverse), 4, roomy),
        ("after a seek", rewind(&plain, roomy, 1, seek_to_end_of_segment), 4, roomy),
        ("over a pause", rewind(&paused, roomy, 1, play_to_end), 4, roomy),
        ("at three times the speed", rewind(&plain, roomy, 3, play_to_end), 12, roomy),
        // Here a checkpoint has the bytes of four frames.
        ("in long segments", rewind(&long, roomy, 1, play_to_end), 7, roomy),
        ("in segments that do not fit", rewind(&long, tight, 1, play_to_end), 7, tight),
    ];
    cases.iter().for_each(|(case, cost, ..)| println!("{case}: {cost:?}"));
    assert!(cases[5].1.peak_bytes > tight, "the tight budget must make a difference");
    for (case, cost, most_frames, budget) in cases {
        assert!(cost.worst_call <= most_frames && cost.peak_bytes <= budget, "{case}: {cost:?}");
    }
}
