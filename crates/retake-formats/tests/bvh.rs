//! BVH import: real captures, the ways that people write the format, and its errors.

mod corpus;

use retake::{Entity, Limits, Player, Replay, Value, World};
use retake_formats::Importer;
use serde_json::json;

const ARM: &str = "\
HIERARCHY
ROOT Upper arm
{
  OFFSET 0 1.123456789 0
  CHANNELS 3 Xposition Zrotation Xrotation
  JOINT rig:Hand
  {
    OFFSET 2 0 0
    CHANNELS 1 Zrotation
    End Site
    {
      OFFSET 0.5 0 0
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.04
1.5 10 20 30
-2.25 11 21 31.5
";

fn import(text: impl AsRef<[u8]>) -> Vec<u8> {
    Importer::new().import(text.as_ref(), Vec::new()).unwrap()
}

fn play(text: impl AsRef<[u8]>) -> Player {
    Player::untyped(&Replay::from_bytes(import(text)).unwrap())
}

fn row(world: &World, id: u64, component: &str) -> serde_json::Value {
    json!(world.row(Entity::from_id(id).unwrap(), component).unwrap().to_value())
}

/// One joint that turns smoothly, with its angles as `write` gives them for each frame.
fn turning(write: impl Fn(usize, f64) -> String) -> String {
    let head = "HIERARCHY ROOT Hips { OFFSET 0 0 0 CHANNELS 1 Zrotation }\nMOTION";
    let lines: Vec<_> = (0..600).map(|at| write(at, 170.0 * (at as f64 / 70.0).sin())).collect();
    format!("{head}\nFrames: 600\nFrame Time: 0.01\n{}", lines.join("\n"))
}

#[test]
fn a_channel_has_a_precision_only_if_its_numbers_share_their_decimals() {
    let with_odd = |odd: &str| {
        turning(|at, angle| if at == 7 { odd.to_owned() } else { format!("{angle:.4}") })
    };
    let rounded = |angle: f64, scale: f64| (angle * scale).round() / scale;
    let mostly_still = |at, angle| if at < 500 { "90".to_owned() } else { format!("{angle:.4}") };
    let cases = [
        (with_odd("0.0"), Some(1e-4)),
        (with_odd("12"), Some(1e-4)),
        (turning(mostly_still), Some(1e-4)),
        (turning(|_, angle| rounded(angle, 1e3).to_string()), Some(1e-3)),
        (turning(|_, angle| format!("{:.6}", rounded(angle, 1e2))), Some(1e-2)),
        (turning(|_, angle| format!("{:.4}", rounded(angle, 2.0))), Some(0.1)),
        (turning(|_, _| "0.000".to_owned()), Some(1.0)),
        (with_odd("1.23456"), None),
        (with_odd("-7.01671e-15"), None),
        (with_odd("1e30"), None),
        (turning(|_, angle| format!("{angle:.5e}")), None),
        (turning(|_, angle| format!("{:.5e}", 100.0 + angle / 9.0)), None),
        (with_odd("0.30000000000000004"), None),
        (with_odd("1e-60"), None),
        (turning(|_, angle| format!("{angle:.9e}")), None),
    ];
    for (case, (text, precision)) in cases.into_iter().enumerate() {
        let mut player = play(&text);
        let field = player.replay().schema().component("Channels").unwrap().fields[0].clone();
        assert_eq!(field.precision, precision, "case {case}");
        for word in text.lines().skip(4) {
            let found = row(player.step().unwrap().unwrap().world(), 1, "Channels");
            assert_eq!(found["Zrotation"], word.parse::<f64>().unwrap(), "case {case}");
        }
    }
}

#[test]
fn real_captures_come_back_exactly() {
    let Some(files) = corpus::files("bvh", "bvh", 2) else { return };
    let Some(with_digits) = corpus::files("bvh-digits", "bvh", 1) else { return };
    for path in files.into_iter().chain(with_digits) {
        let text = std::fs::read_to_string(path).unwrap();
        let (hierarchy, motion) = text.split_once("MOTION").unwrap();
        let (mut names, mut columns) = (Vec::new(), Vec::new());
        for line in hierarchy.lines() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["ROOT" | "JOINT", name] => names.push(name),
                ["CHANNELS", _, ref channels @ ..] => {
                    let joint = Entity::from_id(names.len() as u64).unwrap();
                    columns.extend(channels.iter().map(|&channel| (joint, channel)));
                }
                _ => {}
            }
        }
        let mut player = play(&text);
        assert_eq!(player.replay().meta().get("view"), None, "y is up");
        for (tick, line) in (0..).zip(motion.trim().lines().skip(2)) {
            let frame = player.step().unwrap().unwrap();
            assert_eq!(frame.tick(), tick);
            assert!(frame.world().entities().map(|info| &*info.template).eq(names.iter().copied()));
            for (&(joint, channel), word) in columns.iter().zip(line.split_whitespace()) {
                let found = frame.world().row(joint, "Channels").unwrap().to_value();
                let expected = Value::F64(word.parse().unwrap());
                assert_eq!(found.get(channel), Some(&expected), "{tick}, {joint}, {channel}");
            }
        }
        assert!(player.step().unwrap().is_none());
    }
}

#[test]
fn real_captures_are_far_smaller_than_under_zstd() {
    let Some(files) = corpus::files("bvh", "bvh", 2) else { return };
    let (mut zipped, mut imported) = (0, 0);
    for path in files {
        let bytes = std::fs::read(path).unwrap();
        zipped += zstd::bulk::compress(&bytes, 19).unwrap().len();
        imported += import(&bytes).len();
    }
    let ratio = zipped as f64 / imported as f64;
    println!("{zipped} bytes under zstd, {imported} imported, {ratio:.2} times smaller");
    assert!(ratio >= 1.8, "only {ratio:.2} times smaller");
}

#[test]
fn joints_become_entities_under_their_parents() {
    let mut player = play(ARM);
    let frame = player.seek_tick(1).unwrap();
    assert_eq!(frame.time().as_millis(), 40);
    let world = frame.world();
    let tree: Vec<_> = world.entities().map(|info| (&*info.template, info.parent)).collect();
    assert_eq!(tree, [("Upper arm", None), ("rig:Hand", Entity::from_id(1))]);
    assert_eq!(
        row(world, 1, "Channels"),
        json!({"Xposition": -2.25, "Xrotation": 21.0, "Zrotation": 11.0})
    );
    assert_eq!(
        row(world, 2, "Channels"),
        json!({"Xposition": 0.0, "Xrotation": 0.0, "Zrotation": 31.5})
    );
    let order = ["Xposition", "Zrotation", "Xrotation"];
    assert_eq!(
        row(world, 1, "Joint"),
        json!({"offset": [0.0, 1.123456789, 0.0], "channels": order, "end_sites": []})
    );
    assert_eq!(row(world, 2, "Joint")["end_sites"], json!([[0.5, 0.0, 0.0]]));
}

#[test]
fn layout_case_and_encoding_make_no_difference() {
    let (hierarchy, motion) = ARM.split_once("MOTION").unwrap();
    let packed = hierarchy.replace('\n', " ").replace(" { ", "{").replace(" }", "}");
    let variants = [
        format!("{packed}MOTION{motion}"),
        format!("\u{feff}\n{}", ARM.replace('\n', " \r\n\r\n").replace("  ", "\t")),
        ARM.to_lowercase().replace("upper", "Upper").replace("hand", "Hand"),
        ARM.replace("Frames: 2", "FRAMES : 2.0").replace("Time: ", "time:"),
        ARM.replace("End Site", "EndSite").replace("-2.25", "-225E-2").trim_end().to_owned(),
    ];
    let clean = import(ARM);
    for text in variants {
        assert!(import(&text) == clean, "{text}");
    }
    let wide: Vec<_> = format!("\u{feff}{ARM}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(import(&wide) == clean);
    let unmarked = Importer::new().import(&wide[2..], Vec::new()).unwrap_err().to_string();
    assert!(unmarked.contains("byte order mark"), "{unmarked}");
}

#[test]
fn numbers_of_any_fineness_or_size_are_exact() {
    let words =
        ["1.25e-7", "1e-18", "7.1e-19", "0.30000000000000004", "1e300", "5e-324", "+3E+2", ".5"];
    for word in words {
        for other in ["0", "-123456.789"] {
            let mut player =
                play(ARM.replace("-2.25", word).replace("1.5 10", &format!("{other} 10")));
            for expected in [other, word] {
                let world = player.step().unwrap().unwrap().world();
                assert_eq!(
                    row(world, 1, "Channels")["Xposition"],
                    expected.parse::<f64>().unwrap()
                );
            }
        }
    }
}

#[test]
fn a_file_may_have_several_roots_or_no_motion() {
    let two = ARM.replace("MOTION", "ROOT Prop { OFFSET 0 0 0 CHANNELS 0 }\nMOTION");
    let mut player = play(two);
    let world = player.step().unwrap().unwrap().world();
    assert_eq!(world.entities().filter(|info| info.parent.is_none()).count(), 2);

    let still = ARM.split_once("1.5 10").unwrap().0.replace("Frames: 2", "Frames: 0");
    assert_eq!(play(still).step().unwrap().unwrap().world().len(), 2);
}

#[test]
fn a_deep_chain_does_not_overflow_the_stack() {
    let depth = 20_000;
    let (down, up) = ("JOINT link {\n".repeat(depth), "}\n".repeat(depth));
    let mut player = play(ARM.replace("End Site", &format!("{down}{up}End Site")));
    assert_eq!(player.seek_tick(1).unwrap().world().len(), depth + 2);
}

#[test]
fn errors_name_the_cause_and_the_place() {
    let cases: [(&str, &str, &[&str]); 13] = [
        ("31.5", "NaN", &["line 20", "rig:Hand", "Zrotation", "`NaN`"]),
        ("-2.25", "1e999", &["line 20", "Upper arm", "Xposition", "finite"]),
        (" 30\n", "\n", &["line 19", "rig:Hand", "Zrotation", "expected 4", "found 3"]),
        (" 30\n", " 30 40\n", &["line 19", "expected 4", "found 5"]),
        ("Frames: 2", "Frames: -2", &["line 17", "count of frames"]),
        ("0.04", "0", &["line 18", "frame time"]),
        ("1 Zrotation", "1 Zturn", &["line 9", "rig:Hand", "`Zturn`"]),
        ("1 Zrotation", "2 Zrotation zrotation", &["line 9", "rig:Hand", "twice"]),
        ("CHANNELS 1", "CHANNELS 4000000000", &["line 10", "rig:Hand", "`End`"]),
        ("OFFSET 2 0 0", "OFFSET 2 0", &["line 9: joint `rig:Hand`: ", "OFFSET"]),
        ("OFFSET 2 0 0", "OFFSET 2 0 0 OFFSET 1 1 1", &["line 8: joint `rig:Hand`: ", "twice"]),
        ("}\nMOTION", "MOTION", &["line 15", "Upper arm", "`}`"]),
        ("}\nMOTION", "}}\nMOTION", &["line 15", "`MOTION`"]),
    ];
    for (from, to, parts) in cases {
        let text = ARM.replace(from, to);
        let error = Importer::new().import(text.as_bytes(), Vec::new()).unwrap_err().to_string();
        assert!(parts.iter().all(|part| error.contains(part)) && !error.contains('\n'), "{error}");
    }
}

fn import_warned(text: &str) -> (Replay, Vec<String>) {
    let mut warnings = Vec::new();
    let importer = Importer::new().warnings(|warning| warnings.push(warning.to_string()));
    let bytes = importer.import(text.as_bytes(), Vec::new()).unwrap();
    (Replay::from_bytes(bytes).unwrap(), warnings)
}

#[test]
fn a_file_that_is_cut_short_keeps_its_whole_frames() {
    let lines =
        "1.500 10.000 20.000 30.125\n1.250 11.000 21.000 -31.125\n1.125 12.000 22.000 -32.125\n";
    let head = ARM.split_once("1.5 10").unwrap().0.replace("Frames: 2", "Frames: 3");
    let text = format!("{head}{lines}");
    for length in 0..text.find("30.125").unwrap() {
        assert!(
            Importer::new().import(&text.as_bytes()[..length], Vec::new()).is_err(),
            "{length}"
        );
    }
    for length in text.find("1.250").unwrap()..text.len() - 1 {
        let (replay, warnings) = import_warned(&text[..length]);
        let whole = text[head.len()..length].matches('\n').count();
        assert_eq!((replay.frames(), replay.is_complete()), (whole as u64, false), "{length}");
        assert!(warnings.len() == 1 && warnings[0].contains("of its 3 frames"), "{warnings:?}");
        let mut player = Player::untyped(&replay);
        let last = row(player.seek_tick(whole as u64 - 1).unwrap().world(), 2, "Channels");
        assert_eq!(last["Zrotation"], [30.125, -31.125][whole - 1]);
    }
    assert!(import_warned(text.trim_end()).0.is_complete());
    let (replay, _) = import_warned(&ARM.replace("Frames: 2", "Frames: 900000000000000"));
    assert_eq!((replay.frames(), replay.is_complete()), (2, false));
}

#[test]
fn more_lines_than_frames_says_are_all_kept() {
    for claimed in ["Frames: 1", "Frames: 0"] {
        for text in [ARM, ARM.trim_end()] {
            let (replay, warnings) = import_warned(&text.replace("Frames: 2", claimed));
            assert_eq!((replay.frames(), replay.is_complete(), warnings.len()), (2, true, 1));
        }
    }
}

#[test]
fn a_single_pose_needs_no_frame_time() {
    let pose = ARM.split_once("-2.25").unwrap().0.replace("Frames: 2", "Frames: 1");
    let (replay, warnings) = import_warned(&pose.replace("0.04", "0.000"));
    assert_eq!((replay.frames(), warnings.len()), (1, 0));
}

#[test]
fn the_axis_that_a_figure_stands_along_is_up() {
    let up = |[head, foot, side]: [&str; 3], pose: &str| {
        let text = format!(
            "HIERARCHY ROOT Hips {{ OFFSET 0 0 0 CHANNELS 4 Xposition Yposition Zposition Xrotation
            End Site {{ OFFSET {head} }} End Site {{ OFFSET {foot} }} End Site {{ OFFSET {side} }} }}
            MOTION\nFrames: 1\nFrame Time: 0.04\n{pose}\n"
        );
        import_warned(&text).0.meta().get("view").map_or(json!("y"), |view| view["up"].clone())
    };
    let along_y = ["0 80 0", "10 -90 12", "85 50 0"];
    let along_z = ["0 0 80", "10 -12 -90", "85 0 50"];
    for (figure, pose, wanted) in [
        (along_y, "0 90 0 0", "y"),
        (along_y, "0 0 0 0", "y"),
        (along_z, "0 0 90 0", "z"),
        (along_z, "300 12 90 0", "z"),
        (along_z, "0 0 0 0", "z"),
        // The root turns the figure upright.
        (along_y, "0 0 90 90", "z"),
        (along_z, "0 90 0 -90", "y"),
        // Someone lies on their back, and a dog stands.
        (["0 0 -80", "10 12 90", "85 -9 -50"], "0 10 0 0", "y"),
        (["0 15 70", "10 -45 0", "0 5 -35"], "0 45 0 0", "y"),
    ] {
        assert_eq!(up(figure, pose), wanted, "{figure:?} at {pose}");
    }
}

#[test]
fn limits_bound_the_joints_and_the_motion() {
    let (mut joints, mut bytes) = (Limits::default(), Limits::default());
    joints.entities = 1;
    bytes.world_bytes = 40;
    for (limits, name) in [(joints, "`entities`"), (bytes, "`world_bytes`")] {
        let error = Importer::new().limits(limits).import(ARM.as_bytes(), Vec::new()).unwrap_err();
        assert!(
            error.kind() == retake::ErrorKind::Limit && error.to_string().contains(name),
            "{error}"
        );
    }
}

#[test]
fn one_odd_number_costs_little() {
    let plain = import(turning(|_, angle| format!("{angle:.4}"))).len();
    for odd in ["-7.01671e-15", "1.23456", "0.30000000000000004", "1e300"] {
        let text = turning(|at, angle| if at == 7 { odd.into() } else { format!("{angle:.4}") });
        let size = import(text).len();
        assert!(size * 100 <= plain * 105, "{odd} takes it from {plain} to {size} bytes");
    }
}
