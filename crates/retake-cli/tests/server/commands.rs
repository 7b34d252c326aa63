//! The `retake` command, with a server.

use assert_cmd::assert::OutputAssertExt;
use retake::Filter;

use crate::process::{Process, retake};
use crate::support::{Backend, Http, WRITE_TOKEN, recorded, recorded_with};

#[track_caller]
fn run(backend: &Backend, arguments: &str, token: &str, code: i32) -> String {
    let mut command = retake(backend);
    let done = command.args(arguments.split(' ')).env("RETAKE_TOKEN", token).assert().code(code);
    let output = done.get_output();
    String::from_utf8_lossy(if code == 0 { &output.stdout } else { &output.stderr }).into_owned()
}

#[test]
fn every_command_that_reads_a_replay_takes_a_url() {
    let backend = Backend::new();
    let server = Process::serve(&backend);
    std::fs::write(backend.path("cup.retake"), recorded_with(Filter::new(), 8, 2)).unwrap();
    let upload = format!("upload cup.retake {}", server.url);
    assert!(run(&backend, &upload, "", 2).contains("RETAKE_TOKEN"));
    let url = run(&backend, &upload, WRITE_TOKEN, 0).trim().to_owned();
    for command in [
        "info @ --json --sizes",
        "state @ --at 6.5 --as @",
        "events @",
        "history @ --entity 1",
        "check @",
        "export @ -o -",
        "clip @ --from 2 -o -",
        "repair @ -o -",
        "diff @ cup.retake",
        "compat @ cup.retake",
    ] {
        let [local, remote] = ["cup.retake", &url]
            .map(|it| run(&backend, &command.replace('@', it), WRITE_TOKEN, 0).replace(it, "@"));
        assert_eq!(local, remote, "{command}");
    }
    assert!(run(&backend, &format!("info {url}x"), "", 2).contains("there is no replay"));

    let public = run(&backend, &format!("{upload} --public"), WRITE_TOKEN, 0);
    let state = |url: &str, token, code| {
        run(&backend, &format!("state {} --at 1", url.trim()), token, code)
    };
    assert!(
        state(&url, WRITE_TOKEN, 0).contains("ammo") && !state(&public, "", 0).contains("ammo")
    );
    let refusal = state(&url, "", 2);
    assert!(refusal.contains("--public") && refusal.contains("RETAKE_TOKEN"), "{refusal}");
}

#[test]
fn serve_needs_no_setup_and_its_catalogue_can_be_rebuilt() {
    let (backend, file) = (Backend::new(), recorded(2, 1));
    let serve = || Process::start(retake(&backend).arg("serve"), &backend);
    let server = serve();
    Http::new(server.url.clone()).put("/v1/replays/cup/blocks/0", &file).json();
    drop(server);
    for ending in ["", "-wal", "-shm"] {
        std::fs::remove_file(backend.path(&format!("retake-data/catalog.sqlite{ending}"))).unwrap();
    }
    assert!(serve().log().contains("rebuild-catalog"));
    assert_eq!(run(&backend, "rebuild-catalog", "", 0), "entered 1 replay\n");
    let server = serve();
    assert!(Http::new(server.url.clone()).get("/v1/replays/cup").body == file);
}

#[test]
fn a_player_uploads_with_a_signed_token() {
    let backend = Backend::new();
    let keyed = || {
        let mut command = retake(&backend);
        command.env("RETAKE_SIGNING_KEY", "the-signing-key-of-this-test-01234");
        command
    };
    let mint = |arguments: &str| {
        let done = keyed().arg("token").args(arguments.split(' ')).assert().success();
        String::from_utf8_lossy(&done.get_output().stdout).trim().to_owned()
    };
    assert!(run(&backend, "token read lap", "", 2).contains("RETAKE_SIGNING_KEY"));
    let server = Process::start(keyed().arg("serve"), &backend);
    std::fs::write(backend.path("lap.retake"), recorded_with(Filter::new(), 2, 1)).unwrap();

    let mut upload = retake(&backend);
    let token = mint("upload lap --meta author=Amber --meta user=17 --expires 10m");
    upload.args(["upload", "lap.retake", &server.url]).env("RETAKE_TOKEN", &token);
    let url = format!("{}/v1/replays/lap", server.url);
    let done = upload.assert().success().stdout(format!("{url}\n"));
    let link = format!("{}/watch?replay=lap", server.url);
    assert!(String::from_utf8_lossy(&done.get_output().stderr).contains(&link));

    run(&backend, &format!("check {url}"), &mint("read lap"), 2);
    let reader = Http::new(server.url.clone()).token(&mint("read lap --hidden"));
    let meta = &reader.get("/v1/replays/lap/summary").json()["meta"];
    assert!(meta["author"] == "Amber" && meta["user"] == 17, "{meta}");
    let deleter = Http::new(server.url.clone()).token(&mint("delete lap"));
    assert_eq!(deleter.send("DELETE", "/v1/replays/lap", &[]).status, 204);
    assert!(!server.log().contains(&token));
}
