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
    use std::io::Write;

    let folder = Folder::new();
    let mut child = folder.process("import - -o out").stdin(Stdio::piped()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    // More than a pipe holds, so the import is under way when this returns.
    input.write_all(long_script(20_000).as_bytes()).unwrap();
    assert_eq!(folder.count_files(), 3);
    std::process::Command::new("sh")
        .args(["-c", &format!("kill -INT {}", child.id())])
        .status()
        .unwrap();
    assert!(!child.wait().unwrap().success());
    assert_eq!(folder.count_files(), 2);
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
