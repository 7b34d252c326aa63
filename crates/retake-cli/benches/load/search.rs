//! Times the same searches in a small library and in a large one.
//!
//! Some replays are uploaded, and the rest are copies of their rows in the catalogue, each older
//! than the last. So every search has more matches in the large library, in proportion.
//! It uses SQLite, or the database in `RETAKE_TEST_POSTGRES`.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use retake::{Entity, Meta, Mode, Participant, Recorder, Replicate, Schema, Spawn, World};
use serde_json::Value;
use sqlx::{AnyConnection, AssertSqlSafe, Connection};
use ureq::Agent;

use crate::Server;

const UPLOADED: u32 = 500;
const TRACKS: u32 = 20;
/// With the laps, 50 events in each replay.
const HITS: u32 = 45;
const LAPS: u32 = 5;
const REPEATS: usize = 9;

/// Each with whether it finds anything.
const SEARCHES: [(&str, bool); 18] = [
    ("replays?", true),
    ("replays?q=heat", true),
    ("replays?q=%22heat+17%22", true),
    ("replays?q=match-17", true),
    ("replays?q=nowhere", false),
    ("replays?player=driver+17", true),
    ("replays?player=driver+17&player=driver+18", true),
    ("replays?meta.track=track+7", true),
    ("replays?meta.best%3C60.5", true),
    ("replays?complete=false", false),
    ("replays?sort=meta.best&limit=10", true),
    ("replays?meta.track=track+7&sort=meta.best&limit=10", true),
    ("events?event=Hit&field.weapon=rail", true),
    ("events?event=Hit&field.by=driver+17", true),
    ("events?event=Lap&field.time%3E1000", false),
    ("events?event=Lap&sort=field.time&limit=10", true),
    ("events?event=Lap&meta.track=track+7&sort=field.time&limit=10", true),
    ("event-names?", true),
];

#[derive(Replicate, Default)]
struct Hit {
    by: Option<Entity>,
    weapon: String,
}

#[derive(Replicate, Default)]
struct Lap {
    time: f32,
}

fn record(number: u32, schema: &Schema) -> Result<Vec<u8>> {
    let mut random = fastrand::Rng::with_seed(number.into());
    let track = number % TRACKS;
    // A longer track has slower laps, so its best are far from the best of all.
    let mut lap = || 60.0 + 10.0 * track as f32 + 10.0 * random.f32();
    let laps: Vec<f32> = (0..LAPS).map(|_| lap()).collect();
    let driver = |owner| format!("Driver {}", u64::from(number) + owner);
    let mut recorder = Recorder::builder(schema)
        .mode(Mode::Inline)
        .meta(Meta::TITLE, format!("Heat {number}"))
        .meta(Meta::PLAYERS, [0, 1].map(|owner| Participant::new(owner, driver(owner), None)))
        .meta("track", format!("Track {track}"))
        .meta("best", laps.iter().copied().fold(f32::MAX, f32::min))
        .start(Vec::new())?;
    let mut world = World::new(schema);
    let by = Some(world.spawn_with(Spawn::new("car").owner(0))?);
    for _ in 0..HITS {
        let weapon = ["rail", "rocket", "mine"][random.usize(..3)].into();
        world.emit(&Hit { by, weapon })?;
    }
    laps.into_iter().try_for_each(|time| world.emit(&Lap { time }))?;
    recorder.record(world.end_tick())?;
    Ok(recorder.finish()?)
}

/// Copies the uploaded replays' rows, until there are `to` sets of them in place of `from`.
async fn multiply(catalog: &mut AnyConnection, from: u32, to: u32) -> Result<()> {
    let (id, age) = ("replay || '-' || n", "created_at - n * 3600000");
    let copies = [
        (
            "replays",
            format!(
                "id || '-' || n, {age}, delay, 'settled', blocks, active_at, claimed_until, hidden_at,
                 inspected_blocks, inspecting_until, token_meta, refused, reindex_at"
            ),
        ),
        (
            "blocks",
            format!(
                "{id}, number, received_at, released_at, start_byte, end_byte, digest, checkpoint,
                 frames, first_tick, last_tick, micros, complete, cut_short"
            ),
        ),
        ("meta", format!("{id}, name, json, released_at, replaced_at")),
        ("terms", format!("{id}, name, path, term, released_at, replaced_at, words, number")),
        ("events", format!("{id}, ordinal, block, released_at, name, terms, json")),
        ("event_names", format!("name, {id}, spelling, released_at, cut_at")),
        ("postings", format!("facet, code, {age}, {id}, ordinal")),
    ];
    for (table, columns) in copies.into_iter().filter(|_| from < to) {
        let statements = format!(
            "CREATE TEMPORARY TABLE IF NOT EXISTS uploaded_{table} AS SELECT * FROM {table};
             WITH RECURSIVE sets (n) AS (
                 SELECT CAST({from} AS BIGINT) UNION ALL SELECT n + 1 FROM sets WHERE n + 1 < {to})
             INSERT INTO {table} SELECT {columns} FROM sets CROSS JOIN uploaded_{table}"
        );
        execute(catalog, statements).await?;
    }
    Ok(())
}

async fn execute(catalog: &mut AnyConnection, statements: impl Into<String>) -> Result<()> {
    Ok(sqlx::raw_sql(AssertSqlSafe(statements.into())).execute(catalog).await.map(drop)?)
}

/// The median time of each search.
fn time_searches(agent: &Agent, url: &str) -> Result<Vec<Duration>> {
    let time = |&(search, finds): &(&str, bool)| {
        let mut times = Vec::new();
        for _ in 0..REPEATS {
            let start = Instant::now();
            let text =
                agent.get(format!("{url}/v1/{search}")).call()?.body_mut().read_to_string()?;
            times.push(start.elapsed());
            let page: Value = serde_json::from_str(&text)?;
            let has_items = ["replays", "events", "names"].iter().any(|it| !page[it][0].is_null());
            ensure!(has_items == finds && page["partial"] != true, "{search} gives {text}");
        }
        times.sort_unstable();
        Ok(times[REPEATS / 2])
    };
    SEARCHES.iter().map(time).collect()
}

pub fn run(numbers: &[u32]) -> Result<()> {
    let sizes = match *numbers {
        [] => [3000, 100_000],
        [small, large] if UPLOADED <= small && small < large => [small, large],
        _ => bail!("expected two rising numbers of replays, from {UPLOADED} up"),
    };
    let sets = sizes.map(|size| size / UPLOADED);
    let folder = tempfile::tempdir()?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    sqlx::any::install_default_drivers();
    let name = format!("search_{:016x}", fastrand::u64(..));
    let postgres = std::env::var("RETAKE_TEST_POSTGRES").ok();
    let (catalog_url, setup) = match &postgres {
        Some(url) => (format!("{url}?options[search_path]={name}"), "SET synchronous_commit = off"),
        None => (
            format!("sqlite:{}", folder.path().join("catalog.sqlite").display()),
            "PRAGMA synchronous = OFF; PRAGMA cache_size = -1000000",
        ),
    };
    if let Some(url) = &postgres {
        let mut database = runtime.block_on(AnyConnection::connect(url))?;
        runtime.block_on(execute(&mut database, format!("CREATE SCHEMA {name}")))?;
    }
    let serve = || Server::start(folder.path(), &["--catalog", &catalog_url]);
    let agent = Agent::config_builder().proxy(None).build().new_agent();
    let schema = Schema::builder().event::<Hit>().event::<Lap>().build()?;
    let (server, url) = serve()?;
    for number in 0..UPLOADED {
        let block = format!("{url}/v1/replays/match-{number}/blocks/0");
        agent.put(block).send(record(number, &schema)?)?.body_mut().read_to_vec()?;
    }
    drop(server);

    let mut catalog = runtime.block_on(AnyConnection::connect(&catalog_url))?;
    runtime.block_on(execute(&mut catalog, setup))?;
    // So that the server has no upkeep to do while it is timed.
    runtime.block_on(execute(&mut catalog, "UPDATE replays SET stage = 'settled'"))?;
    let mut times = Vec::new();
    for (from, to) in [(1, sets[0]), (sets[0], sets[1])] {
        runtime.block_on(multiply(&mut catalog, from, to))?;
        let (_server, url) = serve()?;
        times.push(time_searches(&agent, &url)?);
    }
    if postgres.is_some() {
        runtime.block_on(execute(&mut catalog, format!("DROP SCHEMA {name} CASCADE")))?;
    }

    let [small, large] = sets.map(|sets| sets * UPLOADED);
    println!("{}, with {} events in each replay", catalog.backend_name(), HITS + LAPS);
    println!("| Search | {small} replays | {large} replays | Ratio |\n|---|---|---|---|");
    for (((search, _), small), large) in SEARCHES.iter().zip(&times[0]).zip(&times[1]) {
        let ratio = large.div_duration_f64(*small);
        println!("| `{search}` | {small:.1?} | {large:.1?} | {ratio:.1} |");
    }
    Ok(())
}
