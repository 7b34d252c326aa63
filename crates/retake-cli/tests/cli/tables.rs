//! `export --format parquet`. The ignored tests need `duckdb` on the path, and CI runs them.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::{Folder, json_lines, long_script};

pub fn import(folder: &Folder, name: &str, lines: &[Value]) {
    folder.write("lines", lines.iter().map(|line| format!("{line}\n")).collect::<String>());
    folder.ok(&format!("import lines -o {name}.retake"));
}

fn files(folder: &Folder, name: &str) -> Vec<String> {
    let entries = fs::read_dir(folder.path(name)).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names.iter().map(|name| name.strip_suffix(".parquet").unwrap().to_owned()).collect()
}

#[track_caller]
pub fn duckdb(folder: &Folder, query: &str) -> Vec<Value> {
    let script = format!(
        "SET autoinstall_known_extensions = false; COPY ({}) TO 'rows.json' (FORMAT json)",
        query.trim().trim_end_matches(';')
    );
    let done = Command::new("duckdb").current_dir(folder.path("")).args(["-c", &script]).output();
    let done = done.expect("duckdb is not on the path");
    assert!(done.status.success(), "{}", String::from_utf8_lossy(&done.stderr));
    json_lines(&String::from_utf8(folder.read("rows.json")).unwrap())
}

#[test]
fn a_folder_of_tables_replaces_only_tables_and_only_by_force() {
    let folder = Folder::new();
    let export = "export show.retake --format parquet -o";
    folder.ok(&format!("{export} out/"));
    folder.write("out/Stale.parquet", "");
    folder.refuses(&format!("{export} out"), &["--force"]);
    folder.ok(&format!("{export} out --force"));
    assert_eq!(files(&folder, "out"), ["Bell", "Body", "Kill", "entities", "frames", "meta"]);

    folder.refuses("export show.jsonl --format parquet -o out --force", &["show.jsonl"]);
    folder.refuses(&format!("{export} . --force"), &["not a table"]);
    folder.refuses(&format!("{export} show.jsonl --force"), &["is a file"]);
    folder.refuses(&format!("{export} -"), &["name a folder"]);
    folder.ok("export show.retake -o implied.parquet");
    assert_eq!(files(&folder, "implied.parquet"), files(&folder, "out"));
}

#[test]
fn any_name_gets_a_file_of_its_own_inside_the_folder() {
    let (folder, none) = (Folder::new(), json!({"fields": {}}));
    let components =
        json!({"../up": none, "Game.Car:Boost": none, "Hit": none, "META": none, "nul": none});
    import(
        &folder,
        "odd",
        &[json!({"retake": 1, "components": components, "events": {"hit": none}})],
    );
    folder.ok("export odd.retake --format parquet -o out");
    let wanted = [
        "Game.Car_Boost",
        "Hit",
        "META_2",
        "entities",
        "frames",
        "hit_2",
        "meta",
        "x.._up",
        "xnul",
    ];
    assert_eq!(files(&folder, "out"), wanted);
}

#[test]
#[ignore = "needs duckdb"]
fn duckdb_reads_every_type() {
    let (number, text) = (json!({"type": "i64"}), json!({"type": "string"}));
    let numbers =
        json!({"type": "list", "of": {"type": "i64", "optional": true}, "optional": true});
    let variants = json!(["Wait", {"name": "Go", "fields": {"to": {"type": "vec2"}}}]);
    // The field, its value as it is set, and its type and value in DuckDB.
    let cases = [
        (json!({"type": "bool"}), json!(true), "BOOLEAN", json!(true)),
        (number.clone(), json!(i64::MIN), "BIGINT", json!(i64::MIN)),
        (json!({"type": "u64"}), json!(u64::MAX), "UBIGINT", json!(u64::MAX)),
        (json!({"type": "f32"}), json!(1.5), "FLOAT", json!(1.5)),
        (json!({"type": "f64"}), json!(0.1), "DOUBLE", json!(0.1)),
        (text.clone(), json!("Théâtre"), "VARCHAR", json!("Théâtre")),
        (json!({"type": "bytes"}), json!("AP8="), "BLOB", json!(r"\x00\xFF")),
        (json!({"type": "entity"}), json!(7), "BIGINT", json!(7)),
        (json!({"type": "i64", "optional": true}), json!(null), "BIGINT", json!(null)),
        (json!({"type": "struct", "fields": {}}), json!({}), "BOOLEAN", json!(true)),
        (json!({"type": "enum", "variants": ["a", "b"]}), json!("b"), "VARCHAR", json!("b")),
        (
            json!({"type": "quat"}),
            json!([0, 0, 0, 1]),
            "STRUCT(x FLOAT, y FLOAT, z FLOAT, w FLOAT)",
            json!({"x": 0.0, "y": 0.0, "z": 0.0, "w": 1.0}),
        ),
        (
            json!({"type": "list", "of": numbers}),
            json!([[1, null, 2], [], null, [3]]),
            "BIGINT[][]",
            json!([[1, null, 2], [], null, [3]]),
        ),
        (
            json!({"type": "map", "key": text, "of": numbers}),
            json!([["a", [1, 2]], ["b", []], ["c", null]]),
            "MAP(VARCHAR, BIGINT[])",
            json!({"a": [1, 2], "b": [], "c": null}),
        ),
        (
            json!({"type": "map", "key": {"type": "entity"}, "of": number}),
            json!([[null, 1], [7, 2]]),
            r#"STRUCT("key" BIGINT, "value" BIGINT)[]"#,
            json!([{"key": null, "value": 1}, {"key": 7, "value": 2}]),
        ),
        (
            json!({"type": "list", "of": {"type": "enum", "variants": variants}}),
            json!(["Wait", {"Go": {"to": [1, 2]}}]),
            r#"STRUCT(variant VARCHAR, Go STRUCT("to" STRUCT(x FLOAT, y FLOAT)))[]"#,
            json!([{"variant": "Wait", "Go": null}, {"variant": "Go", "Go": {"to": {"x": 1.0, "y": 2.0}}}]),
        ),
    ];
    for (field, set, column_type, read) in cases {
        let folder = Folder::new();
        let header = json!({"retake": 1, "components": {"All": {"fields": {"it": field}}}});
        let set = json!([{"id": 7, "components": {"All": {"it": set}}}]);
        let spawn = json!({"tick": 0, "spawn": [{"id": 7, "template": "box"}], "set": set});
        import(&folder, "all", &[header, spawn, json!({"tick": 1, "despawn": [7]})]);
        folder.ok("export all.retake --format parquet -o out");
        let rows = duckdb(&folder, "SELECT removed, typeof(it) AS type, it FROM 'out/All.parquet'");
        let row = |removed, it| json!({"removed": removed, "type": column_type, "it": it});
        assert_eq!(rows, [row(false, read), row(true, Value::Null)]);
    }
}

#[test]
#[ignore = "needs duckdb"]
fn duckdb_reads_the_fixed_tables_and_every_row_group() {
    let folder = Folder::new();
    folder.ok("export show.retake --format parquet -o out");
    let column =
        |query: &str| duckdb(&folder, query).iter().map(|row| row["it"].clone()).collect::<Value>();
    assert_eq!(column("SELECT time AS it FROM 'out/frames.parquet'"), json!([1.0, 1.5, 3.0]));
    assert_eq!(column("SELECT value ->> '$' AS it FROM 'out/meta.parquet'"), json!(["Théâtre"]));
    assert_eq!(
        column(
            "SELECT concat_ws(' ', tick, change, template, entity) AS it FROM 'out/entities.parquet'"
        ),
        json!(["30 spawn puppet 7", "90 despawn puppet 7"])
    );

    folder.write("long.jsonl", long_script(3000));
    folder.ok("import long.jsonl -o long.retake");
    fs::create_dir(folder.path("long")).unwrap();
    let replay = retake::Replay::open(folder.path("long.retake")).unwrap();
    let exporter = retake_formats::parquet::Exporter::new().buffer_bytes(20_000);
    exporter.export(&replay, folder.path("long")).unwrap();
    let groups =
        column("SELECT num_row_groups AS it FROM parquet_file_metadata('long/Body.parquet')");
    assert!(groups[0].as_u64() > Some(5));
    let history = json_lines(&folder.ok("history long.retake --entity 7 --field Body.health"));
    let wanted: Value = history.iter().map(|line| json!([line["tick"], line["new"]])).collect();
    assert_eq!(column("SELECT [tick, health] AS it FROM 'long/Body.parquet'"), wanted);
}

#[test]
#[ignore = "needs duckdb"]
fn duckdb_runs_the_query_in_the_docs_and_sees_no_withheld_field() {
    let folder = Folder::new();
    let body = json!({"fields": {
        "ammo": {"type": "i64", "audience": "owner"}, "position": {"type": "vec3"}, "Time": {"type": "i64"},
    }});
    let kill = json!({"fields": {"killer": {"type": "entity"}, "weapon": {"type": "string"}}});
    let at = |id, x, y| json!({"id": id, "components": {"Body": {"position": [x, y, 0], "ammo": 5, "Time": 9}}});
    let kill_by =
        |weapon| json!([{"name": "Kill", "subject": 2, "fields": {"killer": 1, "weapon": weapon}}]);
    let spawn = [1, 2].map(|id| json!({"id": id, "template": "soldier"}));
    let lines = [
        json!({"retake": 1, "components": {"Body": body}, "events": {"Kill": kill}}),
        json!({"tick": 0, "spawn": spawn, "set": [at(1, 0, 0), at(2, 3, 4)]}),
        json!({"tick": 10, "events": kill_by("rifle")}),
        json!({"tick": 15, "set": [at(2, 9, 12)]}),
        json!({"tick": 20, "events": kill_by("rifle")}),
        json!({"tick": 25, "set": [at(1, 9, 11)]}),
        json!({"tick": 30, "events": kill_by("knife"), "despawn": [2]}),
    ];
    import(&folder, "whole", &lines);
    folder.ok("clip whole.retake --public -o match.retake");
    folder.ok("export match.retake --rate 60 -o match");
    let docs = include_str!("../../../../docs/analytics.md");
    let query = docs.split("```sql").nth(1).unwrap().split("```").next().unwrap();
    let row = |weapon, kills, range| json!({"weapon": weapon, "kills": kills, "mean_range": range});
    assert_eq!(duckdb(&folder, query), [row("rifle", 2, 10.0), row("knife", 1, 1.0)]);
    assert_eq!(
        duckdb(&folder, "SELECT time, ammo, position.x, Time_2 FROM 'match/Body.parquet' LIMIT 1"),
        [json!({"time": 0.0, "ammo": null, "x": 0.0, "Time_2": 9})]
    );
}
