use crate::{Folder, SHOW};

#[test]
fn messy_text_reads_as_clean_text() {
    let folder = Folder::new();
    let wide = |text: &str, pair: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(pair).collect::<Vec<_>>()
    };
    let windows = format!("\u{feff}{}", SHOW.replace('\n', "\r\n"));
    let reordered = SHOW
        .replace(r#""retake":1,"#, "")
        .replace(r#""Théâtre"}"#, r#""Théâtre"},"retake":1.0"#)
        .replace(r#""tick":90,"despawn":[7]"#, r#""despawn":[7.0],"tick":90.0"#);
    for bytes in [
        wide(&windows, u16::to_le_bytes),
        wide(&windows, u16::to_be_bytes),
        windows.into_bytes(),
        SHOW.replace('\n', "\r").into_bytes(),
        format!("\n\n{}", SHOW.replace('\n', " \n\t\n\t")).into_bytes(),
        SHOW.replace(':', "\t:\t").trim_end().into(),
        reordered.into_bytes(),
    ] {
        folder.write("messy.txt", bytes);
        folder.ok("import messy.txt -o messy.retake --force");
        assert_eq!(folder.ok("export messy.retake -o -"), SHOW);
    }
    for pair in [u16::to_le_bytes, u16::to_be_bytes] {
        folder.write("unmarked.txt", wide(SHOW, pair));
        folder.refuses("import unmarked.txt -o out", &["byte order mark"]);
    }
}

#[test]
fn text_that_is_cut_short_becomes_an_unfinished_replay() {
    let folder = Folder::new();
    folder.write("cut.jsonl", &SHOW[..SHOW.len() - 20]);
    let warning = folder.run("import cut.jsonl -o cut.retake", 0).err;
    assert!(warning.starts_with("warning: cut.jsonl: line 4: "), "{warning}");
    let report = folder.run("check cut.retake", 1).out;
    assert!(report.contains("unfinished") && report.contains("2 frames"), "{report}");
}

#[test]
fn a_dash_is_standard_input_or_output() {
    let folder = Folder::new();
    let imported = folder.command("import - -o -").write_stdin(SHOW).assert().success();
    folder
        .command("export - -o -")
        .write_stdin(imported.get_output().stdout.clone())
        .assert()
        .success()
        .stdout(SHOW);
}

#[test]
fn bad_input_is_named_and_leaves_nothing() {
    let folder = Folder::new();
    for (from, to, parts) in [
        (r#""health":40"#, r#""helth":40"#, &["bad.jsonl: line 3: entity 7", "`health`"][..]),
        (r#""tick":90"#, r#""tick":40"#, &["bad.jsonl: line 4", "ticks must rise"]),
        (
            r#""despawn":[7]"#,
            r#""spawn":[{"id":7,"template":"x"}]"#,
            &["line 4", "entity 7", "already used"],
        ),
        (r#""despawn":[7]"#, r#""set":[{"id":7,"parent":7}]"#, &["line 4", "parent cycle"]),
        (r#""retake":1"#, r#""retake":2"#, &["bad.jsonl: line 1", "newer"]),
    ] {
        folder.write("bad.jsonl", SHOW.replace(from, to));
        folder.refuses("import bad.jsonl -o out.retake", parts);
    }
}

#[test]
fn the_wrong_kind_of_file_is_explained() {
    let folder = Folder::new();
    folder.write("empty", "");
    folder.write("notes", "dear diary");
    folder.write("packed", b"\x1f\x8b\x08\0");
    folder.refuses("import show.retake -o out", &["show.retake", "replay already"]);
    folder.refuses("import empty -o out", &["empty: it is empty"]);
    folder.refuses("import notes -o out", &["notes: it is not JSON Lines"]);
    folder.refuses("import packed -o out", &["packed: it is compressed"]);
    folder.refuses("import absent -o out", &["absent: "]);
    folder.refuses("import . -o out", &["folder"]);
    folder.refuses("info show.jsonl", &["show.jsonl: it is JSON Lines", "retake import"]);
    folder.refuses("export notes -o out", &["notes: "]);
    folder.refuses("check empty", &["empty: "]);
}

#[test]
fn limits_can_be_changed() {
    let folder = Folder::new();
    folder.refuses(
        "import show.jsonl -o out --limit entities=0",
        &["line 2", "`entities`", "--limit"],
    );
    folder.refuses("--limit fields=1 check show.retake", &["show.retake", "`fields`"]);
    folder.refuses("info show.retake --limit entity=1", &["entities"]);
    folder.ok("check show.retake --limit entities=1 --limit events=1");
}
