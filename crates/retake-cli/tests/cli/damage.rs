use crate::{Folder, json_lines, long_script};

const TICKS: usize = 6000;

/// A folder with `hurt.retake`: a long replay, after `hurt` has had its bytes.
fn hurt(hurt: impl FnOnce(&mut Vec<u8>)) -> Folder {
    let folder = Folder::new();
    folder.write("long.jsonl", long_script(TICKS as u64));
    folder.ok("import long.jsonl -o long.retake");
    assert_eq!(folder.ok("check long.retake"), "long.retake: ok, 6000 frames and 5999 events\n");
    let mut bytes = folder.read("long.retake");
    hurt(&mut bytes);
    folder.write("hurt.retake", bytes);
    folder
}

#[test]
fn an_unfinished_replay_warns_and_works() {
    let folder = hurt(|bytes| bytes.truncate(bytes.len() / 2));
    let info = &json_lines(&folder.run("info hurt.retake --json", 0).out)[0];
    assert_eq!(info["complete"], false);
    let lost = format!("unfinished; any ticks after {} are lost", info["last_tick"]);
    assert!(folder.run("check hurt.retake", 1).out.contains(&lost));
    for arguments in [
        "info hurt.retake",
        "state hurt.retake --at end",
        "events hurt.retake",
        "export hurt.retake -o -",
    ] {
        let printed = folder.run(arguments, 0);
        assert!(
            printed.err.starts_with("warning: hurt.retake") && printed.err.contains(&lost),
            "{}",
            printed.err
        );
        assert!(!printed.out.is_empty());
    }
}

#[test]
fn any_number_of_threads_prints_the_same() {
    let folder = hurt(|bytes| {
        let length = bytes.len();
        bytes[length / 4] ^= 0x55;
        bytes.truncate(length * 9 / 10);
    });
    for (arguments, code) in [
        ("check hurt.retake", 1),
        ("info hurt.retake --sizes", 0),
        ("export hurt.retake -o -", 0),
        ("history hurt.retake --entity 7", 0),
    ] {
        let [one, many] = [1, 3].map(|n| folder.run(&format!("{arguments} --threads {n}"), code));
        assert!((one.out.clone() + &one.err).contains("are lost") && !one.out.is_empty());
        assert!((one.out, one.err) == (many.out, many.err), "{arguments}");
    }
}

#[test]
fn each_damaged_span_is_named_and_the_rest_is_read() {
    let folder = hurt(|bytes| {
        let length = bytes.len();
        bytes[length / 4] ^= 0x55;
        bytes[length * 2 / 3] ^= 0x55;
    });
    let report = folder.run("check hurt.retake", 1).out;
    assert_eq!(report.matches("are lost").count(), 2, "{report}");
    for arguments in ["events hurt.retake", "export hurt.retake -o -"] {
        let printed = folder.run(arguments, 0);
        assert_eq!(printed.err.matches("are lost").count(), 2, "{}", printed.err);
        let lines = json_lines(&printed.out);
        assert!((TICKS / 2..TICKS).contains(&lines.len()));
        assert_eq!(lines.last().unwrap()["tick"], TICKS + 29);
    }
    folder.run("export hurt.retake -o rest.jsonl", 0);
    folder.ok("import rest.jsonl -o rest.retake");
    assert_eq!(folder.ok("state rest.retake --at end"), folder.ok("state long.retake --at end"));
}

#[test]
fn attachments_are_checked_and_not_dropped_in_silence() {
    let folder = Folder::new();
    let schema = retake::Schema::builder().build().unwrap();
    let mut recorder = retake::Recorder::new(Vec::new(), &schema).unwrap();
    recorder.attach("voice", (0..100_000).map(|n| n as u8).collect::<Vec<_>>()).unwrap();
    let mut bytes = recorder.finish().unwrap();
    folder.write("talk.retake", &bytes);
    folder.ok("check talk.retake");
    assert!(folder.run("export talk.retake -o -", 0).err.contains("`voice` is left out"));
    assert!(
        folder.run("clip talk.retake --public -o a.retake", 0).err.contains("`voice` is left out")
    );
    assert_eq!(folder.run("clip talk.retake -o b.retake", 0).err, "");
    bytes[50_000] ^= 1;
    folder.write("talk.retake", &bytes);
    assert!(folder.run("check talk.retake", 1).out.contains("attachment `voice`"));
}

#[test]
fn info_and_check_say_what_a_recorder_dropped() {
    let folder = Folder::new();
    let after_a_stall = r#"{"tick":200,"gap":true,"meta":{"dropped_ticks":109}}"#;
    folder.write("stall.jsonl", format!("{}{after_a_stall}", crate::SHOW));
    folder.ok("import stall.jsonl -o stall.retake");
    let report = folder.run("check stall.retake", 1).out;
    assert!(report.contains("dropped 109 ticks") && report.contains("ticks 91 to 199"), "{report}");
    assert!(folder.run("info stall.retake", 0).out.contains("Dropped   109 ticks"));
    let info = crate::json_lines(&folder.run("info stall.retake --json", 0).out);
    assert_eq!(info[0]["dropped_ticks"], 109);
}

/// Stalls for as long as its bytes are locked.
#[derive(Clone, Default)]
struct Stalling(std::sync::Arc<std::sync::Mutex<Vec<u8>>>);

impl std::io::Write for Stalling {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

#[test]
fn ticks_dropped_at_the_end_are_named_once_and_are_no_damage() {
    #[derive(retake::Replicate, Default)]
    struct Beat;

    let schema = retake::Schema::builder().event::<Beat>().build().unwrap();
    let sink = Stalling::default();
    let builder = retake::Recorder::builder(&schema).mode(retake::Mode::Dropping).queue_bytes(2000);
    let mut recorder = builder.start(sink.clone()).unwrap();
    let mut world = retake::World::new(&schema);
    let stall = sink.0.lock().unwrap();
    for _ in 0..5000 {
        world.emit(&Beat).unwrap();
        recorder.record(world.end_tick()).unwrap();
    }
    drop(stall);
    assert_eq!(recorder.finish().err().unwrap().kind(), retake::ErrorKind::Skipped);
    let bytes = sink.0.lock().unwrap().clone();
    let replay = retake::Replay::from_bytes(bytes.clone()).unwrap();
    let folder = Folder::new();
    folder.write("stall.retake", bytes);
    let report = folder.run("check stall.retake", 1).out;
    assert!(report.contains("dropped") && !report.contains("damaged"), "{report}");
    for lost in replay.damage().iter().filter_map(retake::Error::lost_ticks) {
        assert!(report.matches(&format!("ticks {} to", lost.first)).count() <= 1, "{report}");
        assert!(report.contains("to 4999 are missing") || report.contains("more gap"), "{report}");
    }
}
