//! `export` with `--rate`, with `--table`, and of a folder. The ignored tests need `duckdb`.

use std::fs;

use serde_json::{Value, json};

use crate::tables::{duckdb, import};
use crate::{Folder, json_lines};

/// A runner who goes from 0 to 4 in a second, is renamed, and is gone at 2 s.
fn race(folder: &Folder, name: &str, fields: Value, [first, second]: [Value; 2]) {
    let players = |name| json!({"players": [{"owner": 5, "name": name, "team": 1}]});
    let set = |fields| json!([{"id": 1, "components": {"Body": fields}}]);
    let events = json!({"Fall": {"fields": {}}, "Never": {"fields": {}}});
    let lines = [
        json!({"retake": 1, "tick_rate": 1, "meta": players("North"), "components": {"Body": {"fields": fields}}, "events": events}),
        json!({"tick": 0, "spawn": [{"id": 1, "template": "runner", "owner": 5}], "set": set(first)}),
        json!({"tick": 1, "meta": players("East"), "set": set(second)}),
        json!({"tick": 2, "events": [{"name": "Fall", "subject": 1}], "despawn": [1]}),
    ];
    import(folder, name, &lines);
}

fn plain_race(folder: &Folder, name: &str) {
    race(folder, name, json!({"x": {"type": "f32"}}), [json!({"x": 0}), json!({"x": 4})]);
}

#[test]
fn samples_are_blended_and_name_their_owners() {
    let folder = Folder::new();
    plain_race(&folder, "race");
    let lines = json_lines(&folder.ok("export race.retake --rate 2 --table Body -o -"));
    let brief = |it: &Value| json!([it["time"], it["components"]["Body"]["x"], it["owner_name"]]);
    assert_eq!(
        lines.iter().map(brief).collect::<Value>(),
        json!([[0.0, 0.0, "North"], [0.5, 2.0, "North"], [1.0, 4.0, "East"], [1.5, 4.0, "East"]])
    );
    for rate in ["0", "-1", "NaN", "inf"] {
        folder.refuses(&format!("export race.retake --rate {rate} -o out"), &["rate above 0"]);
    }
    folder.refuses("export race.retake --table Bdy -o out", &["`Bdy`", "`Body`"]);
}

#[test]
fn a_bad_file_is_reported_and_the_others_go_on() {
    let folder = Folder::new();
    fs::create_dir_all(folder.path("season/june")).unwrap();
    folder.refuses("export season -o out", &["season: there is no replay"]);
    plain_race(&folder, "season/june/a");
    folder.write("season/bad.retake", "dear diary");
    folder.write("season/notes.json", r#"{"weather": "fine"}"#);
    folder.write("season/b.jsonl", crate::SHOW);
    let printed = folder.run("export season --table Body --table Never -o out", 1).err;
    assert!(
        printed.starts_with("error: bad.retake is left out: ") && printed.lines().count() == 1,
        "{printed}"
    );
    let count = |name| fs::read_dir(folder.path(name)).unwrap().count();
    assert_eq!(["out", "out/Body", "out/Never"].map(count), [2, 2, 1]);
    folder.refuses("export season -o out", &["--force"]);
    folder.run("export season --table Fall -o out --force", 1);
    assert_eq!(count("out"), 1);
}

#[test]
#[ignore = "needs duckdb"]
fn duckdb_reads_samples_and_owners() {
    let folder = Folder::new();
    plain_race(&folder, "race");
    folder.ok("export race.retake --rate 2 -o dense");
    folder.ok("export race.retake --format parquet -o changes");
    let rows = |table: &str, columns: &str| -> Value {
        let query = format!("SELECT concat_ws(' ', time, {columns}) AS it FROM '{table}.parquet'");
        duckdb(&folder, &query).iter().map(|row| row["it"].clone()).collect()
    };
    assert_eq!(
        rows("dense/Body", "x, owner_name"),
        json!(["0.0 0.0 North", "0.5 2.0 North", "1.0 4.0 East", "1.5 4.0 East"])
    );
    assert_eq!(rows("changes/Body", "owner_name"), json!(["0.0 North", "1.0 East", "2.0 East"]));
    assert_eq!(
        rows("dense/Fall", "template, owner, owner_name, owner_team"),
        json!(["2.0 runner 5 East 1"])
    );
}

#[test]
#[ignore = "needs duckdb"]
fn duckdb_reads_a_season_across_patches_with_one_glob() {
    let folder = Folder::new();
    fs::create_dir(folder.path("season")).unwrap();
    let of = |name: &str| json!({"type": name});
    let record = |fields| json!({"type": "struct", "fields": fields});
    let old =
        json!({"x": of("i64"), "rank": of("i64"), "gear": record(json!({"hat": of("bool")}))});
    race(
        &folder,
        "season/old",
        old,
        [json!({}), json!({"x": 4, "rank": 2, "gear": {"hat": true}})],
    );
    let new =
        json!({"gear": record(json!({"boots": of("i64")})), "rank": of("string"), "x": of("f32")});
    race(
        &folder,
        "season/patched",
        new,
        [json!({}), json!({"x": 0.5, "rank": "gold", "gear": {"boots": 9}})],
    );
    folder.ok("export season -o out");
    assert_eq!(
        duckdb(
            &folder,
            "SELECT replay, x, rank, rank_2, gear FROM 'out/Body/*.parquet' WHERE tick = 1"
        ),
        [
            json!({"replay": "old.retake", "x": 4.0, "rank": 2, "rank_2": null, "gear": {"hat": true, "boots": null}}),
            json!({"replay": "patched.retake", "x": 0.5, "rank": null, "rank_2": "gold", "gear": {"hat": null, "boots": 9}}),
        ]
    );
    assert_eq!(
        duckdb(&folder, "SELECT count(replay) AS n FROM 'out/Never/*.parquet'"),
        [json!({"n": 0})]
    );
}
