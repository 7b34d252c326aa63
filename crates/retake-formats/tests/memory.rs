//! A large frame is never held as a tree of values. One test, since the allocator counts every thread.

use std::io::sink;

use peak_alloc::PeakAlloc;
use retake::{Player, Replay};
use retake_formats::{Importer, jsonl};

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

const ENTITIES: usize = 50_000;

/// What the work gives, and its peak memory for each entity.
fn peak<T>(work: impl FnOnce() -> T) -> (T, usize) {
    let before = HEAP.current_usage();
    HEAP.reset_peak_usage();
    (work(), (HEAP.peak_usage() - before) / ENTITIES)
}

#[test]
fn text_costs_little_more_memory_than_the_worlds_behind_it() {
    let entries = |rest: &str| {
        (1..=ENTITIES).map(|id| format!(r#"{{"id":{id},{rest}}}"#)).collect::<Vec<_>>().join(",")
    };
    let text = format!(
        "{}\n{{\"tick\":0,\"spawn\":[{}],\"set\":[{}]}}",
        r#"{"retake":1,"components":{"Body":{"fields":{"at":{"type":"vec3"}}}}}"#,
        entries(r#""template":"ant""#),
        entries(r#""components":{"Body":{"at":[1,2,3]}}"#),
    );
    let (bytes, import) = peak(|| Importer::new().import(text.as_bytes(), Vec::new()).unwrap());
    let replay = Replay::from_bytes(bytes).unwrap();
    let ((), export) = peak(|| jsonl::Exporter::new().export(&replay, sink()).unwrap());
    let mut player = Player::untyped(&replay);
    let frame = player.step().unwrap().unwrap();
    let ((), state) =
        peak(|| serde_json::to_writer(sink(), &retake_inspect::state_json(frame)).unwrap());
    println!("bytes an entity: {import} to import, {export} to export, {state} to print");
    assert!(import < 2000 && export < 1600 && state < 50);
}
