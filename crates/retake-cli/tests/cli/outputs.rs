use std::process::Stdio;

use crate::{Folder, SHOW, long_script};

#[test]
fn an_output_is_replaced_only_by_force_and_success() {
    let folder = Folder::new();
    folder.write("out", "precious");
    folder.write("bad.jsonl", format!("{SHOW}oops"));
    folder.refuses("import bad.jsonl -o out", &["out exists", "--force"]);
    folder.refuses("export show.retake -o out", &["out exists", "--force"]);
    folder.refuses("import bad.jsonl -o out --force", &["line 5"]);
    assert_eq!(folder.read("out"), b"precious");
    folder.ok("export show.retake -o out --force");
    assert_eq!(folder.read("out"), SHOW.as_bytes());
}

#[test]
fn an_output_that_cannot_be_written_is_named() {
    let folder = Folder::new();
    folder.refuses("import show.jsonl -o absent/out", &["cannot write absent/out"]);
    folder.refuses("import show.jsonl -o . --force", &["folder"]);
}

#[test]
fn the_output_may_be_the_input() {
    let folder = Folder::new();
    folder.ok("import show.jsonl -o show.jsonl --force");
    folder.ok("export show.jsonl -o show.jsonl --force");
    assert_eq!(folder.read("show.jsonl"), SHOW.as_bytes());
}

#[test]
fn a_closed_pipe_is_quiet() {
    let folder = Folder::new();
    // More than a pipe holds, so the write must fail whenever the pipe closes.
    folder.write("long.jsonl", long_script(5000));
    folder.ok("import long.jsonl -o long.retake");
    for arguments in ["export long.retake -o -", "events long.retake", "repair long.retake -o -"] {
        let mut child = folder
            .process(arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
    }
}

#[cfg(unix)]
#[test]
fn an_output_has_the_permissions_of_any_new_file() {
    let folder = Folder::new();
    let permissions = |name| folder.path(name).metadata().unwrap().permissions();
    assert_eq!(permissions("show.retake"), permissions("show.jsonl"));
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_nothing() {
    let folder = Folder::new();
    interrupt(&folder, "export - -o out", &vec![0; 1 << 20], "INT");
    assert_eq!(folder.count_files(), 2);
}

#[cfg(unix)]
#[test]
fn an_interrupted_import_from_a_pipe_keeps_what_it_had() {
    for signal in ["INT", "TERM"] {
        let folder = Folder::new();
        interrupt(&folder, "import - -o out", long_script(5000).as_bytes(), signal);
        assert_eq!(folder.count_files(), 3);
        let report = folder.run("check out", 1).out;
        assert!(report.contains("unfinished") && report.contains("5000 frames"), "{report}");
    }
}

/// Pipes `input` to a command, and sends it a signal while the pipe is still open.
///
/// The input is more than a pipe holds, so the command is under way by then.
#[cfg(unix)]
fn interrupt(folder: &Folder, arguments: &str, input: &[u8], signal: &str) {
    use std::io::Write;
    use std::os::unix::process::ExitStatusExt;

    let mut child =
        folder.process(arguments).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut pipe = child.stdin.take().unwrap();
    pipe.write_all(input).unwrap();
    let kill = format!("kill -{signal} {}", child.id());
    std::process::Command::new("sh").args(["-c", &kill]).status().unwrap();
    assert!(child.wait().unwrap().signal().is_some());
}

#[test]
fn completions_know_the_commands_and_their_flags() {
    let folder = Folder::new();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = folder.ok(&format!("completions {shell}"));
        assert!(script.contains("history") && script.contains("no-view"), "{shell}");
    }
    folder.refuses("completions dos", &["dos", "bash"]);
}
