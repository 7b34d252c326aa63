//! Live matches and their viewers against one `retake serve`, on loopback.
//!
//! `cargo bench -p retake-cli --bench load -- [MATCHES VIEWERS SECONDS]`
//!
//! With `search [SMALL LARGE]`, it times searches in libraries of two sizes instead.
//!
//! The lag is the age of what a viewer shows: from the call that recorded a tick to each of the
//! viewer's frames that has it on screen. It fails on any error, and never for being slow.

mod search;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use retake::{Entity, Recorder, Replicate, Schema, World};
use retake_http::{Client, Monitor, Spectator, Upload};

const TICK_RATE: u32 = 30;
const RUNNERS: usize = 20;
const VIEWER_FRAME: Duration = Duration::from_millis(50);
/// Viewers arrive evenly over this time, so most join in mid-match.
const ARRIVALS: Duration = Duration::from_secs(5);
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Replicate, Default)]
struct Body {
    #[retake(precision = 0.01, role = "position")]
    position: [f32; 3],
    tick: u64,
}

struct Server(Child);

impl Server {
    /// Also returns its URL.
    fn start(folder: &std::path::Path, options: &[&str]) -> Result<(Self, String)> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_retake"));
        command.args(["serve", "--listen", "127.0.0.1:0", "--log", "warn"]).args(options);
        let mut server =
            Self(command.env_clear().current_dir(folder).stdout(Stdio::piped()).spawn()?);
        let line = server.0.stdout.take().and_then(|out| BufReader::new(out).lines().next());
        Ok((server, line.context("the server did not start")??))
    }

    /// Known on Linux alone.
    fn peak_memory(&self) -> Option<String> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.id())).ok()?;
        let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
        let kibibytes: u64 = line.split_whitespace().next()?.parse().ok()?;
        Some(format!("{} MiB", kibibytes / 1024))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = (self.0.kill(), self.0.wait());
    }
}

/// What a match shares with its viewers.
struct Match {
    monitor: Monitor,
    recorded_at: Vec<OnceLock<Instant>>,
}

impl Match {
    fn play(&self, upload: Upload, schema: &Schema, start: Instant) -> Result<()> {
        let (mut world, mut recorder) = (World::new(schema), Recorder::new(upload, schema)?);
        let runners: Vec<Entity> = (0..RUNNERS).map(|_| world.spawn("runner")).collect();
        for (tick, recorded_at) in (0..).zip(&self.recorded_at) {
            let time = Duration::from_secs(tick) / TICK_RATE;
            thread::sleep((start + time).saturating_duration_since(Instant::now()));
            for &runner in &runners {
                let angle = time.as_secs_f32() * (runner.id() as f32).sqrt();
                let position = [angle.cos() * 40.0, angle.sin() * 25.0, 0.0];
                world.set(runner, &Body { position, tick })?;
            }
            recorded_at.get_or_init(Instant::now);
            recorder.record(world.end_tick())?;
            self.monitor.trouble().map_or(Ok(()), Err)?;
        }
        ensure!(recorder.skipped_ticks() == 0, "a recorder skipped ticks");
        Ok(recorder.finish()?.wait(PATIENCE)?)
    }
}

struct Viewer<'a> {
    game: &'a Match,
    arrival: Instant,
    /// With when it was last advanced.
    watching: Option<(Spectator, Instant)>,
}

impl Viewer<'_> {
    /// Draws a frame, and returns whether that was the last.
    fn draw(&mut self, schema: &Schema, lags: &mut Vec<Duration>) -> Result<bool> {
        let (Match { monitor, recorded_at }, now) = (self.game, Instant::now());
        let Some((spectator, last)) = &mut self.watching else {
            if now >= self.arrival && monitor.sent_bytes() > 0 {
                self.watching = Some((Client::new().watch(monitor.url(), schema)?, now));
            }
            return Ok(false);
        };
        spectator.advance(now - std::mem::replace(last, now))?;
        spectator.trouble().map_or(Ok(()), Err)?;
        let Some(frame) = spectator.frame() else { return Ok(false) };
        let right = frame.world().iter::<Body>().filter(|(_, body)| body.tick == frame.tick());
        ensure!(right.count() == RUNNERS, "tick {} shows another world", frame.tick());
        let tick = frame.tick() as usize;
        lags.push(recorded_at[tick].get().context("a tick came from nowhere")?.elapsed());
        Ok(tick + 1 == recorded_at.len())
    }
}

/// Runs every viewer to the end of its match, and returns the lag of each frame drawn.
fn watch(mut viewers: Vec<Viewer>, schema: &Schema, deadline: Instant) -> Result<Vec<Duration>> {
    let mut lags = Vec::new();
    while !viewers.is_empty() {
        let next = Instant::now() + VIEWER_FRAME;
        ensure!(next < deadline, "{} viewers never reached the end", viewers.len());
        for index in (0..viewers.len()).rev() {
            if viewers[index].draw(schema, &mut lags)? {
                viewers.swap_remove(index);
            }
        }
        thread::sleep(next.saturating_duration_since(Instant::now()));
    }
    Ok(lags)
}

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1).filter(|it| it != "--bench").peekable();
    let is_search = arguments.next_if_eq("search").is_some();
    let numbers = arguments.map(|it| it.parse()).collect::<Result<Vec<u32>, _>>();
    if is_search {
        return search::run(&numbers?);
    }
    let (matches, viewers, seconds) = match numbers.as_deref() {
        Ok([]) => (50, 500, 30),
        Ok(&[matches @ 1..=1000, viewers @ 1..=10_000, seconds @ 1..=600]) => {
            (matches, viewers, seconds)
        }
        _ => bail!("expected up to 1000 matches, 10000 viewers and 600 seconds"),
    };
    let folder = tempfile::tempdir()?;
    let (server, url) = Server::start(folder.path(), &[])?;
    let schema = &Schema::builder().component::<Body>().tick_rate(TICK_RATE).build()?;
    let uploads = (0..matches).map(|_| Client::new().upload(&url).start());
    let uploads: Vec<Upload> = uploads.collect::<Result<_, _>>()?;
    let recorded_at = vec![OnceLock::new(); (seconds * TICK_RATE) as usize];
    let games: Vec<Match> = (uploads.iter())
        .map(|upload| Match { monitor: upload.monitor(), recorded_at: recorded_at.clone() })
        .collect();

    let start = Instant::now();
    let mut lags = thread::scope(|scope| {
        let play = |((game, upload), number): ((_, _), u32)| {
            let start = start + Duration::from_secs(1) * number / matches;
            scope.spawn(move || Match::play(game, upload, schema, start))
        };
        let players: Vec<_> = games.iter().zip(uploads).zip(0..).map(play).collect();
        let audience = (0..viewers).zip(games.iter().cycle()).map(|(number, game)| Viewer {
            game,
            arrival: start + ARRIVALS * number / viewers,
            watching: None,
        });
        let lags = watch(
            audience.collect(),
            schema,
            start + Duration::from_secs(seconds.into()) + PATIENCE,
        );
        players.into_iter().try_for_each(|it| it.join().expect("a match does not panic")).and(lags)
    })?;
    lags.sort_unstable();
    let [median, high, most] = [50, 99, 100].map(|share| lags[(lags.len() - 1) * share / 100]);
    println!(
        "{matches} matches and {viewers} viewers for {seconds} s: no errors in {} frames",
        lags.len()
    );
    println!(
        "lag from record to view: median {median:.2?}, 99th percentile {high:.2?}, most {most:.2?}"
    );
    println!("the server's peak memory: {}", server.peak_memory().as_deref().unwrap_or("unknown"));
    Ok(())
}
