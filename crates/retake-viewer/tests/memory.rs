//! The bound on the memory of the routes that decode. It is one test, as the allocator is shared.

use std::time::{Duration, Instant};

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::FromRequestParts;
use axum::http::Request;
use axum::http::request::Parts;
use peak_alloc::PeakAlloc;
use retake::{Recorder, Replay, Replicate, Schema, World};
use retake_viewer::embed::{Budget, Opened, Refusal, routes};
use tokio::runtime::Runtime;
use tower::ServiceExt;

#[global_allocator]
static MEMORY: PeakAlloc = PeakAlloc;

#[derive(Replicate, Default)]
struct Place {
    #[retake(precision = 0.01, role = "position")]
    position: [f32; 3],
}

fn crowd(entities: u32) -> retake::Result<Replay> {
    let schema = Schema::builder().component::<Place>().tick_rate(10).build()?;
    let mut world = World::new(&schema);
    let mut recorder = Recorder::new(Vec::new(), &schema)?;
    let walkers: Vec<_> = (0..entities).map(|_| world.spawn("walker")).collect();
    for tick in 0..3 {
        for (&walker, place) in walkers.iter().zip(0..) {
            world.set(walker, &Place { position: [place as f32, tick as f32, 0.5] })?;
        }
        recorder.record(world.end_tick())?;
    }
    Replay::from_bytes(recorder.finish()?)
}

struct Open(Replay);

impl FromRequestParts<Replay> for Open {
    type Rejection = Refusal;

    async fn from_request_parts(_: &mut Parts, replay: &Replay) -> Result<Self, Refusal> {
        Ok(Self(replay.clone()))
    }
}

impl From<Open> for Opened {
    fn from(Open(replay): Open) -> Self {
        Self { identity: "crowd".into(), replay }
    }
}

async fn get(router: Router, path: &str) -> (u16, String) {
    let response = router.oneshot(Request::get(path).body(Body::empty()).unwrap()).await.unwrap();
    let status = response.status().as_u16();
    let body = to_bytes(response.into_body(), usize::MAX).await.unwrap();
    (status, String::from_utf8_lossy(&body[..body.len().min(300)]).into())
}

/// Sends many requests at once, and returns their statuses.
fn flood(runtime: &Runtime, router: &Router) -> Vec<u16> {
    let paths =
        ["/entity?id=1&at=0.2", "/scene?from=0&to=1", "/survey?from=0", "/entity?id=1&at=0"];
    let requests = paths.repeat(3).into_iter().map(|path| runtime.spawn(get(router.clone(), path)));
    Vec::from_iter(requests).into_iter().map(|it| runtime.block_on(it).unwrap().0).collect()
}

#[test]
fn decoding_stays_within_its_memory_gives_it_back_and_refuses_past_it() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let mut budget = Budget::default();
    (budget.memory, budget.idle_time) = (40_000_000, Duration::from_millis(200));
    budget.patience = Duration::from_secs(600);
    let serve = |budget, replay: &Replay| routes::<Open, _>(budget).with_state(replay.clone());
    let [small, fitting, large] = [1000, 13_000, 50_000].map(|count| crowd(count).unwrap());

    for replay in [&small, &fitting] {
        let router = serve(budget, replay);
        let before = MEMORY.current_usage();
        MEMORY.reset_peak_usage();
        assert_eq!(flood(&runtime, &router), [200; 12]);
        let peak = MEMORY.peak_usage() - before;
        assert!(peak < budget.memory, "{peak} bytes");
        let deadline = Instant::now() + Duration::from_secs(60);
        while MEMORY.current_usage() > before + 100_000 {
            assert!(
                Instant::now() < deadline,
                "{} bytes are kept",
                MEMORY.current_usage() - before
            );
            runtime.block_on(async { tokio::time::sleep(budget.idle_time).await });
        }
    }

    let (router, before) = (serve(budget, &large), MEMORY.current_usage());
    MEMORY.reset_peak_usage();
    let (status, reason) = runtime.block_on(get(router.clone(), "/scene?from=0&to=1"));
    assert!(status == 413 && reason.contains("40 MB of memory"), "{reason}");
    assert!(MEMORY.peak_usage() - before < budget.memory / 4);
    assert_eq!(runtime.block_on(get(router, "/summary")).0, 200);

    // An answer that nobody reads keeps its memory, and a request that finds none is turned away.
    (budget.memory, budget.patience) = (1_000_000, Duration::ZERO);
    let router = serve(budget, &crowd(200).unwrap());
    let ask = || Request::get("/scene?from=0&to=1").body(Body::empty()).unwrap();
    let answers =
        std::iter::repeat_with(|| runtime.block_on(router.clone().oneshot(ask())).unwrap());
    let unread: Vec<_> = answers.take(2000).take_while(|it| it.status() == 200).collect();
    assert_eq!(runtime.block_on(get(router.clone(), "/scene?from=0&to=1")).0, 429);
    drop(unread);
    assert_eq!(runtime.block_on(get(router, "/scene?from=0&to=1")).0, 200);
}
