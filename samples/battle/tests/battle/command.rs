use std::fs;

use assert_cmd::cargo::cargo_bin_cmd;
use retake::Replay;
use retake_formats::{Importer, jsonl::Exporter};
use serde_json::{Value, json};
use tempfile::TempDir;

const SCRIPT: &str = include_str!("../../scripted.jsonl");

/// A folder that has `match`, played with the seed 1.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.run("play --seed 1 -o match", 0);
        folder
    }

    /// Standard output, followed by standard error.
    fn run(&self, arguments: &str, code: i32) -> String {
        let mut command = cargo_bin_cmd!("battle");
        let done = command.current_dir(&self.0).args(arguments.split(' ')).assert().code(code);
        String::from_utf8([&*done.get_output().stdout, &done.get_output().stderr].concat()).unwrap()
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn import(&self, name: &str, text: &str) {
        self.write(name, Importer::new().import(text.as_bytes(), Vec::new()).unwrap());
    }

    /// The header is line 0, so tick `n` is line `n + 1`.
    fn edit(&self, from: &str, to: &str, edit: impl FnOnce(&mut Vec<Value>)) {
        let (replay, mut text) = (Replay::open(self.0.path().join(from)).unwrap(), Vec::new());
        Exporter::new().export(&replay, &mut text).unwrap();
        let mut lines = parse(str::from_utf8(&text).unwrap());
        edit(&mut lines);
        self.import(to, &lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    }
}

fn parse(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn verify_gives_each_file_its_verdict() {
    let folder = Folder::new();
    folder.edit("match", "copy", |_| {});
    folder.edit("match", "score", |lines| {
        lines.last_mut().unwrap()["meta"]["result"]["score"] = json!(99);
    });
    folder.edit("match", "turn", |lines| lines[2]["events"][0]["fields"]["player"] = json!(1));
    folder.edit("match", "old", |lines| lines[0]["meta"]["rules"] = json!("battle 0"));
    folder.import("script", SCRIPT);

    assert_eq!(parse(&folder.run("verify match copy", 0)).len(), 2);
    let lines = parse(&folder.run("verify score turn old script missing match", 1));
    assert_eq!(
        lines.iter().map(|line| &line["verdict"]).collect::<Vec<_>>(),
        ["mismatch", "illegal_input", "other_rules", "unreadable", "unreadable", "valid"]
    );
    assert_eq!(lines[0]["difference"]["field"], "result.score");
    assert_eq!(lines[1]["reason"], "it is not their turn");
    assert_eq!((&lines[5]["file"], &lines[5]["seed"]), (&json!("match"), &json!(1)));
}

#[test]
fn inputs_and_state_tell_the_same_story_and_state_outlives_the_rules() {
    let folder = Folder::new();
    let story = folder.run("show match", 0);
    for part in ["Turn 1: Red\n", " attacks ", " now has ", " falls.\n", " wins.\n"] {
        assert!(story.contains(part), "{part:?} is not in:\n{story}");
    }
    folder.run("play --seed 1 --state -o recorded", 0);
    folder.run("add-state match -o added", 0);
    folder.run("verify recorded added", 0);
    let age = |lines: &mut Vec<Value>| lines[0]["meta"]["rules"] = json!("battle 0");
    folder.edit("added", "old-state", age);
    for file in ["recorded", "added", "old-state"] {
        assert_eq!(folder.run(&format!("show {file}"), 0), story, "{file}");
    }
    folder.edit("match", "old-inputs", age);
    let refusal = folder.run("show old-inputs", 2);
    assert!(refusal.contains("battle 0") && refusal.contains("battle 1"), "{refusal}");
}

#[test]
fn the_scripted_fight_is_told_as_text_and_once_imported() {
    let folder = Folder::new();
    folder.write("text", SCRIPT);
    folder.import("imported", SCRIPT);
    let story = folder.run("show text", 0);
    assert!(
        story.contains("  The Dragon plays Inferno on Red.\n    Red loses 23 health"),
        "{story}"
    );
    assert!(story.contains("Red now has burning.") && story.ends_with("Red wins.\n"), "{story}");
    assert_eq!(folder.run("show imported", 0), story);

    folder.write("escapes", SCRIPT.replace("I ducked.", r"\u001b[2J"));
    assert!(!folder.run("show escapes", 0).contains('\u{1b}'));
}

#[test]
fn a_file_is_replaced_only_by_force() {
    let folder = Folder::new();
    let read = || fs::read(folder.0.path().join("match")).unwrap();
    let mut before = read();
    for command in ["play --seed 2 -o match", "add-state match -o match"] {
        assert_eq!(folder.run(command, 2), "error: match exists: pass --force to replace it\n");
        assert_eq!(read(), before);
        folder.run(&format!("{command} --force"), 0);
        assert_ne!(read(), before);
        before = read();
    }
    assert_eq!(parse(&folder.run("verify match", 0))[0]["seed"], 2);
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 1);
}

#[test]
fn a_dash_is_standard_output() {
    let folder = Folder::new();
    let mut command = cargo_bin_cmd!("battle");
    let done = command.current_dir(&folder.0).args(["play", "--seed=1", "-o", "-"]).assert();
    done.success().stdout(fs::read(folder.0.path().join("match")).unwrap());
}

#[test]
fn an_unusable_file_is_named() {
    let folder = Folder::new();
    folder.write("junk", "junk");
    folder.write("other-game", "{\"retake\": 1}\n{\"tick\": 0}\n");
    folder.write("typo", SCRIPT.replace("\"despawn\"", "\"despwan\""));
    for file in ["missing", "junk", "other-game", "typo"] {
        for command in [format!("show {file}"), format!("add-state {file} -o out")] {
            let error = folder.run(&command, 2);
            assert!(error.starts_with(&format!("error: {file}")), "{command}: {error}");
        }
    }
    assert!(!folder.0.path().join("out").exists());
    assert!(folder.run("play -o missing/match", 2).contains("missing/match"));
}

#[test]
fn a_match_that_its_loser_cut_short_is_not_valid() {
    let folder = Folder::new();
    folder.edit("match", "cut", |lines| {
        lines.truncate(41);
        lines[40]["meta"] = json!({"result": null});
    });
    let verdict = &parse(&folder.run("verify cut", 1))[0];
    assert_eq!((&verdict["verdict"], &verdict["ticks"]), (&json!("unfinished"), &json!(40)));
}
