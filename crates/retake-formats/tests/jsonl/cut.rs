//! Text that a crash cut short.

use std::io::{self, Read};

use retake::Replay;
use retake_formats::Importer;

use crate::{HEADER, export, import, script};

const FRAMES: [&str; 3] = [
    r#"{"tick":0,"spawn":[{"id":1,"template":"a}{"}]}"#,
    r#"{"tick":1,"meta":{"note":"é😀 \"}"},"set":[{"id":1,"components":{"Body":{"health":-12}}}]}"#,
    r#"{"tick":2,"despawn":[1]}"#,
];

fn import_warned(input: impl Read) -> (Replay, Vec<String>) {
    let mut warnings = Vec::new();
    let importer = Importer::new().warnings(|warning| warnings.push(warning.to_string()));
    let bytes = importer.import(input, Vec::new()).unwrap();
    (Replay::from_bytes(bytes).unwrap(), warnings)
}

#[test]
fn a_cut_at_any_byte_keeps_the_whole_frames() {
    let encodings: [fn(&str) -> Vec<u8>; 2] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for encode in encodings {
        let whole = encode(&script(&FRAMES));
        // Where the text of each line ends, and where its line end does.
        let ends: Vec<_> = (0..=FRAMES.len())
            .map(|count| script(&FRAMES[..count]))
            .map(|text| [encode(text.trim_end()).len(), encode(&text).len()])
            .collect();
        for length in ends[0][0]..=whole.len() {
            let (replay, warnings) = import_warned(&whole[..length]);
            let kept = ends.iter().rposition(|[end, _]| *end <= length).unwrap();
            let is_between_lines = ends[kept].contains(&length);
            assert_eq!(export(&replay), export(&import(script(&FRAMES[..kept]))), "{length}");
            assert_eq!(
                (replay.is_complete(), warnings.is_empty()),
                (is_between_lines, is_between_lines),
                "{length}"
            );
        }
    }
}

#[test]
fn the_warning_names_the_line_and_what_is_kept() {
    let text = script(&FRAMES[..2]) + r#"{"tick":2,"time":Na"#;
    let wanted = "line 4: the last line is cut short; the replay has 2 whole frames, and is marked unfinished";
    assert_eq!(import_warned(text.as_bytes()).1, [wanted]);
}

#[test]
fn the_zeros_of_a_power_cut_are_a_cut() {
    for tail in ["", r#"{"tick":3,"#] {
        let (replay, warnings) =
            import_warned((script(&FRAMES) + tail + &"\0".repeat(4000)).as_bytes());
        assert_eq!((replay.frames(), replay.is_complete(), warnings.len()), (3, false, 1));
    }
}

#[test]
fn an_input_that_breaks_off_between_lines_is_unfinished() {
    struct Broken;
    impl Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::ErrorKind::UnexpectedEof.into())
        }
    }
    let (replay, warnings) = import_warned(script(&FRAMES).as_bytes().chain(Broken));
    assert_eq!((replay.frames(), replay.is_complete(), warnings.len()), (3, false, 1));
}

#[test]
fn only_a_last_line_with_no_end_counts_as_cut() {
    for text in
        [script(&[r#"{"tick":0"#]), format!("{HEADER}\n{{\"tick\":0,}}"), HEADER[..40].to_owned()]
    {
        assert!(Importer::new().import(text.as_bytes(), Vec::new()).is_err(), "{text}");
    }
}
