//! What one client can cost a server.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use retake_server::{Server, ServerBuilder};

use crate::support::{PATIENCE, Site, WRITE_TOKEN, eventually, recorded};

/// Sends this much and no more, and reads until the server hangs up.
fn exchange(site: &Site, request: &str) -> String {
    let mut stream = TcpStream::connect(site.servers[0].address()).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    let mut answer = String::new();
    stream.read_to_string(&mut answer).unwrap();
    answer
}

fn upload_head(length: u64) -> String {
    format!(
        "PUT /v1/replays/cup/blocks/0 HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\
         authorization: Bearer {WRITE_TOKEN}\r\ncontent-length: {length}\r\n\r\n"
    )
}

#[test]
fn too_much_to_store_or_decode_is_refused() {
    let few_entities = |settings: ServerBuilder| {
        let mut limits = Server::default_limits();
        limits.entities = 5;
        settings.limits(limits)
    };
    type Limit = fn(ServerBuilder) -> ServerBuilder;
    let cases: [(Limit, &str); 3] = [
        (|settings| settings.max_replay_bytes(1000), "a replay has at most 1000 bytes"),
        (|settings| settings.max_decoded_bytes(1000), "decodes to more than 1000 bytes"),
        (few_entities, "entities"),
    ];
    for (limit, cause) in cases {
        let site = Site::with(limit);
        site.writer().put("/v1/replays/cup/blocks/0", &recorded(3, 10)).refused(413, cause);
        assert!(site.find("").is_empty());
    }
}

#[test]
fn a_large_body_is_refused_unread_and_an_uploader_sends_less_at_a_time() {
    let site = Site::with(|settings| settings.max_block_bytes(4000));
    let answer = exchange(&site, &upload_head(1 << 40));
    assert!(
        answer.starts_with("HTTP/1.1 413") && answer.contains("at most 4000 bytes"),
        "{answer}"
    );
    let (file, path) = (recorded(10, 10), site.backend.path("file.retake"));
    std::fs::write(&path, &file).unwrap();
    site.upload("cup").send_file(path, |_| {}).unwrap();
    assert!(file.len() > 8000 && site.viewer().get("/v1/replays/cup").body == file);
}

#[test]
fn a_client_that_stalls_is_let_go() {
    let site = Site::with(|settings| settings.request_timeout(Duration::from_secs(2)));
    let answer = exchange(&site, &upload_head(100));
    assert!(answer.starts_with("HTTP/1.1 408"), "{answer}");
    assert_eq!(exchange(&site, "GET /v1/repl"), "");
}

#[test]
fn connections_past_the_limit_are_told_to_come_back() {
    let site = Site::with(|settings| settings.max_connections(2));
    let held = [(); 2].map(|()| TcpStream::connect(site.servers[1].address()).unwrap());
    let answer = site.viewer().get("/v1/replays");
    answer.refused(429, "limit of 2 connections");
    assert_eq!(answer.header("retry-after"), "1");
    drop(held);
    eventually(|| site.viewer().get("/v1/replays").status == 200);
}
