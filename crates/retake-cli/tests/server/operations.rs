//! What an operator relies on in `retake serve`.

use serde_json::Value;

use crate::process::Process;
use crate::support::{Backend, Http, WRITE_TOKEN, recorded};

#[test]
fn logs_are_json_and_hold_no_token() {
    let backend = Backend::new();
    let server = Process::serve(&backend);
    let http = Http::new(server.url.clone());
    http.clone().token(WRITE_TOKEN).put("/v1/replays/cup/blocks/0", &recorded(1, 1)).json();
    http.clone().token("mistyped").put("/v1/replays/cup/end", &[]).refused(401, "token");
    http.get(&format!("/v1/replays?token={WRITE_TOKEN}")).refused(400, "token");
    let log = server.log();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines.iter().any(|it| it["message"] == "upload ended" && it["replay"] == "cup"),
        "{log}"
    );
    assert!(lines.iter().any(|it| it["status"] == 401), "{log}");
    assert!(
        ![WRITE_TOKEN, "mistyped", "only-for-tests"].iter().any(|it| log.contains(it)),
        "{log}"
    );
}

#[cfg(unix)]
#[test]
fn a_signal_lets_waiting_viewers_go_and_uploads_end() {
    use std::io::{BufRead, BufReader, Read, Write};

    use crate::support::{eventually, parts};

    let (backend, file) = (Backend::new(), recorded(2, 1));
    let mut server = Process::serve(&backend);
    let http = Http::new(server.url.clone()).token(WRITE_TOKEN);
    http.put("/v1/replays/live/blocks/0", parts(&file)[0]).json();
    let waiting = http.clone().header("prefer", "wait=25");
    let viewer = std::thread::spawn(move || waiting.get("/v1/replays/live/blocks/1"));
    eventually(|| http.get("/metrics").text().contains("retake_waiting_viewers 1"));
    let mut upload = BufReader::new(std::net::TcpStream::connect(server.address()).unwrap());
    let head = format!(
        "PUT /v1/replays/cup/blocks/0 HTTP/1.1\r\nhost: localhost\r\nexpect: 100-continue\r\n\
         authorization: Bearer {WRITE_TOKEN}\r\ncontent-length: {}\r\n\r\n",
        file.len()
    );
    let mut answer = String::new();
    upload.get_mut().write_all(head.as_bytes()).unwrap();
    upload.read_line(&mut answer).unwrap();

    let kill = format!("kill -TERM {}", server.child.id());
    assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    viewer.join().unwrap().refused(404, "not_released");
    upload.get_mut().write_all(&file).unwrap();
    upload.read_to_string(&mut answer).unwrap();
    assert!(answer.contains("200 OK") && server.child.wait().unwrap().success(), "{answer}");
}
