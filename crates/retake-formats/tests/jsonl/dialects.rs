//! What real serialisers write reads as the plain form does.

use retake_formats::Importer;
use retake_formats::jsonl::Exporter;

use crate::{export, import};

const PLAIN: &str = concat!(
    r#"{"retake":1,"meta":{"start_time":"2026-01-02T03:04:05+01:00","players":[{"owner":76561190000000123,"name":"North"}]},"#,
    r#""components":{"Tag":{"fields":{}},"Body":{"fields":{"account":{"type":"u64","default":18446744073709551615},"#,
    r#""debt":{"type":"i64"},"at":{"type":"vec3","default":[0,2,0]},"turn":{"type":"quat"},"speed":{"type":"f32","default":2},"target":{"type":"entity"},"#,
    r#""items":{"type":"list","of":{"type":"i64"},"default":[]},"counts":{"type":"map","key":{"type":"u64"},"of":{"type":"entity"}}}}},"#,
    r#""events":{"Bell":{"fields":{"loud":{"type":"bool"}}}}}"#,
    "\n",
    r#"{"tick":0,"spawn":[{"id":1,"template":"a","owner":76561190000000123},{"id":2,"template":"b","parent":1}],"#,
    r#""set":[{"id":1,"components":{"Tag":{},"Body":{"debt":-9007199254740993,"at":[1.25,0,3],"turn":[0,1,0,0],"target":null,"items":[],"counts":[[7,90]]}}}]}"#,
    "\n",
    r#"{"tick":1,"gap":true,"meta":{"players":[]},"set":[{"id":2,"parent":null}],"events":[{"name":"Bell","fields":{}}]}"#,
    "\n",
);

#[test]
fn each_dialect_gives_the_same_replay() {
    let plain = export(&import(PLAIN));
    for (from, to) in [
        ("76561190000000123", r#""76561190000000123""#),
        ("-9007199254740993", r#""-9007199254740993""#),
        ("+01:00", "+0100"),
        ("+01:00", "+01"),
        ("[0,2,0]", r#"{"x":0,"y":2,"z":0}"#),
        ("[1.25,0,3]", r#"{"z":3,"x":1.25,"y":0}"#),
        ("[0,1,0,0]", r#"{"W":0,"X":0,"Y":1,"Z":0}"#),
        (r#""template":"a""#, r#""template":"a","parent":0,"key":"","key_parent":0,"audience":"""#),
        (r#""parent":null"#, r#""parent":0"#),
        (r#""target":null"#, r#""target":0"#),
        (r#""name":"Bell""#, r#""name":"Bell","subject":0"#),
        (":[]", ":{}"),
        (":{}", ":[]"),
        (r#""tick":1,"#, r#""tick":1,"spawn":{},"despawn":{},"#),
        ("[[7,90]]", r#"{"7":90}"#),
        (r#""retake":1,"#, r#""retake":1.0,"tick":null,"spawn":null,"tick_rate":null,"#),
        (r#""tick":1,"#, r#""tick":1.0,"retake":null,"components":null,"spawn":null,"#),
        (r#""gap":true"#, r#""gap":1.0"#),
        (r#""id":2,"#, r#""id":2,"name":null,"#),
        (r#""parent":null"#, r#""parent":null,"components":{"Tag":null}"#),
        (r#""target":null"#, r#""target":null,"account":null,"other":null"#),
        (r#""Bell","fields":{}"#, r#""Bell","fields":{"loud":null,"killer":null}"#),
    ] {
        assert!(PLAIN.contains(from), "{from}");
        assert_eq!(export(&import(PLAIN.replace(from, to))), plain, "{to}");
    }
}

#[test]
fn a_vector_needs_just_its_own_axes() {
    for wrong in [r#"{"x":1,"y":2}"#, r#"{"x":1,"y":2,"w":3}"#, r#"{"x":1,"y":2,"z":3,"w":4}"#] {
        let text = PLAIN.replace("[1.25,0,3]", wrong);
        let error = Importer::new().import(text.as_bytes(), Vec::new()).unwrap_err().to_string();
        assert!(error.contains("Body.at: expected 3 numbers"), "{error}");
    }
}

#[test]
fn a_float_that_is_null_gets_a_warning_since_it_may_have_been_nan() {
    let text = PLAIN.replace(r#""target":null"#, r#""speed":null"#);
    let mut warnings = Vec::new();
    let importer = Importer::new().warnings(|warning| warnings.push(warning.to_string()));
    importer.import(text.as_bytes(), Vec::new()).unwrap();
    assert!(
        warnings.len() == 1 && warnings[0].starts_with("line 2: the number `speed`"),
        "{warnings:?}"
    );
}

#[test]
fn quoted_integers_survive_a_reader_of_doubles() {
    let (replay, mut text) = (import(PLAIN), Vec::new());
    Exporter::new().quote_large_integers(true).export(&replay, &mut text).unwrap();
    let text = String::from_utf8(text).unwrap();
    for large in ["76561190000000123", "-9007199254740993", "18446744073709551615"] {
        assert_eq!(text.matches(&format!("\"{large}\"")).count(), text.matches(large).count());
    }
    assert!(text.contains(r#"{"tick":1,"#));
    assert_eq!(export(&import(text)), export(&replay));
}
