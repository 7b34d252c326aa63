//! A folder that the first release's server stored, with its catalogue. It is never made again.

use std::fs;
use std::path::{Path, PathBuf};

use assert_cmd::assert::OutputAssertExt;
use serde_json::Value;

use crate::process::{Process, retake};
use crate::support::{Backend, Http, WRITE_TOKEN, eventually, recorded};

fn golden(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../conformance/v1/server").join(name)
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy_folder(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

/// Whether an answer has all that was expected. A later release may add keys.
fn holds(found: &Value, expected: &Value) -> bool {
    match (found, expected) {
        (Value::Object(found), Value::Object(expected)) => {
            expected.iter().all(|(key, it)| found.get(key).is_some_and(|found| holds(found, it)))
        }
        (Value::Array(found), Value::Array(expected)) => {
            found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| holds(a, b))
        }
        _ => found == expected,
    }
}

fn serves_what_was_stored(backend: &Backend) {
    let server = Process::start(retake(backend).arg("serve"), backend);
    let http = Http::new(server.url.clone());
    let answers: Value =
        serde_json::from_slice(&fs::read(golden("answers.json")).unwrap()).unwrap();
    for (path, expected) in answers.as_object().unwrap() {
        let found = http.get(path).json();
        assert!(holds(&found, expected), "{path} gives {found}");
    }
    assert!(http.get("/v1/replays/final").body == fs::read(golden("final.retake")).unwrap());
    let named = "/v1/events?field.ability=shield&field.subject=basalt&meta.seed=1.0";
    eventually(|| http.get(named).json()["partial"] == false);
    assert_eq!(http.get(named).json()["events"][0]["tick"], 443);
    for (query, id) in [("q=final", "final"), ("meta.nested.b%3E2", "live")] {
        let found = http.get(&format!("/v1/replays?{query}&total=true")).json();
        assert!(found["total"] == 1 && found["replays"][0]["id"] == id, "{query} gives {found}");
    }
    http.put("/v1/replays/deleted/blocks/0", &recorded(2, 1)).refused(410, "deleted");
    http.put("/v1/replays/new/blocks/0", &recorded(2, 1)).json();
}

#[test]
fn a_stored_folder_opens_with_its_catalogue() {
    let backend = Backend::new();
    copy_folder(&golden("retake-data"), &backend.path("retake-data"));
    serves_what_was_stored(&backend);
}

#[test]
fn a_stored_folder_gives_its_catalogue_again() {
    let backend = Backend::new();
    copy_folder(&golden("retake-data"), &backend.path("retake-data"));
    fs::remove_file(backend.path("retake-data/catalog.sqlite")).unwrap();
    retake(&backend).arg("rebuild-catalog").assert().success();
    serves_what_was_stored(&backend);
}

#[test]
fn the_first_releases_replays_need_a_token_only_for_hidden_data() {
    let backend = Backend::new();
    copy_folder(&golden("retake-data"), &backend.path("retake-data"));
    let mut serve = retake(&backend);
    let server =
        Process::start(serve.arg("serve").env("RETAKE_WRITE_TOKEN", WRITE_TOKEN), &backend);
    let anyone = Http::new(server.url.clone());
    eventually(|| anyone.get("/v1/replays").json()["replays"].as_array().unwrap().len() == 2);
    assert!(anyone.get("/v1/replays/final").body == fs::read(golden("final.retake")).unwrap());

    for (id, file) in [
        ("audiences", "../read/audiences.retake"),
        ("attachments", "../read/attachments.retake"),
        ("inputs", "../inputs/skirmish.retake"),
        ("unknown-record", "../read/unknown-skippable-record.retake"),
    ] {
        let (path, file) = (format!("/v1/replays/{id}"), fs::read(golden(file)).unwrap());
        anyone.clone().token(WRITE_TOKEN).put(&format!("{path}/blocks/0"), &file).json();
        anyone.get(&path).refused(401, "hidden_data");
    }
}
