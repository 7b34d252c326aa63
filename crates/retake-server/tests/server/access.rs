//! Who may see and do what.

use std::net::TcpListener;

use retake::{Filter, Player};
use retake_http::{Client, ErrorKind};
use retake_server::Server;

use crate::support::{
    Backend, Game, Http, PATIENCE, Site, WRITE_TOKEN, recorded, recorded_with, uploader,
};

const READ_TOKEN: &str = "lens-77c1";

#[test]
fn each_route_needs_its_token() {
    let site = Site::with(|settings| settings.read_token(READ_TOKEN));
    let file = recorded(1, 1);
    site.writer().put("/v1/replays/cup/blocks/0", &file).json();
    let [nobody, stranger, reader] =
        [site.viewer(), site.viewer().token("lens-77c"), site.viewer().token(READ_TOKEN)];
    for path in [
        "replays",
        "events",
        "replays/cup",
        "replays/cup/summary",
        "replays/cup/blocks/0",
        "replays/cup/view/summary",
    ] {
        let path = format!("/v1/{path}");
        nobody.get(&path).refused(401, "read token");
        stranger.get(&path).refused(401, "read token");
        for answer in [reader.get(&path), site.writer().get(&path)] {
            assert!(
                answer.status == 200 && !answer.header("cache-control").contains("public"),
                "{path}"
            );
        }
    }
    nobody.get("/v1/replays/cup/blocks/0/outline").refused(401, "read token");
    for (method, path) in [
        ("PUT", "replays/new/blocks/0"),
        ("PUT", "replays/cup/upload"),
        ("PUT", "replays/cup/end"),
        ("DELETE", "replays/cup"),
        ("GET", "metrics"),
    ] {
        nobody.send(method, &format!("/v1/{path}"), &[]).refused(401, "write token");
        reader.send(method, &format!("/v1/{path}"), &[]).refused(403, "write token");
    }
    assert_eq!(Client::new().open(&site.url("cup")).unwrap_err().kind(), ErrorKind::Denied);
    assert!(reader.get("/v1/replays/cup").body == file);
}

#[test]
fn a_browsers_session_reads_through_any_server_until_it_expires() {
    let site = Site::with(|settings| settings.read_token(READ_TOKEN));
    site.viewer().send("POST", "/v1/session", &[]).refused(401, "read token");
    let begun = site.writer().send("POST", "/v1/session", &[]);
    let cookie = begun.header("set-cookie").split(';').next().unwrap();
    assert!(!cookie.contains(READ_TOKEN) && !cookie.contains(WRITE_TOKEN));
    let browser = site.viewer().header("cookie", cookie);
    browser.get("/v1/replays").json();
    browser.send("DELETE", "/v1/replays/cup", &[]).refused(401, "write token");
    site.viewer()
        .header("cookie", &cookie.replacen("=1", "=2", 1))
        .get("/v1/replays")
        .refused(401, "token");
    site.pass(12 * 3600);
    browser.get("/v1/replays").refused(401, "read token");
}

#[test]
fn a_wrong_token_ends_the_upload_but_not_the_recording() {
    let site = Site::new();
    let upload = Client::new().upload(&site.servers[0].url()).keep(site.backend.path("cup.retake"));
    let (mut game, monitor) = Game::start(upload);
    game.play(1);
    assert_eq!(monitor.wait(PATIENCE).unwrap_err().kind(), ErrorKind::Denied);
    game.play(1);
    game.recorder.finish().unwrap();
    assert_eq!(retake::Replay::from_bytes(site.local("cup")).unwrap().frames(), 20);
}

#[test]
fn a_public_upload_holds_no_private_field() {
    let site = Site::new();
    for (id, filter, has_ammo) in
        [("whole", Filter::new(), true), ("public", Filter::new().public(), false)]
    {
        let mut game = Game::new(site.upload(id).start().unwrap(), filter, 1);
        game.play(1);
        game.finish();
        let mut player = Player::untyped(&uploader().open(&site.url(id)).unwrap());
        let world = player.seek_tick(5).unwrap().world();
        let body = world.row(world.entities().next().unwrap().id, "Body").unwrap().to_value();
        assert_eq!((body.get("steps").is_some(), body.get("ammo").is_some()), (true, has_ammo));
    }
}

#[test]
fn ids_cannot_leave_the_store() {
    let (site, file) = (Site::new(), recorded(1, 1));
    for id in ["..", "%2e%2e", "..%2Fout", "a%5Cb", "a%00", "Cup", "a.json", "%ff", &"a".repeat(65)]
    {
        site.writer().put(&format!("/v1/replays/{id}/blocks/0"), &file).refused(400, "bad_request");
        site.writer().get(&format!("/v1/replays/{id}")).refused(400, "bad_request");
    }
    assert_eq!(site.rebuild().replays, 0);
}

#[test]
fn unsafe_settings_are_refused_at_the_start() {
    let (backend, runtime) = (Backend::new(), tokio::runtime::Runtime::new().unwrap());
    // Stands in for the bucket and for the source of keys, neither of which may be asked.
    let witness = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", witness.local_addr().unwrap());
    let keyless = Server::builder().store("s3://replays").listen(([127, 0, 0, 1], 0).into());
    let keyless =
        keyless.store_option("AWS_ENDPOINT_URL", &url).store_option("AWS_METADATA_ENDPOINT", &url);
    for (settings, cause) in [
        (backend.settings().listen(([0, 0, 0, 0], 0).into()), "set a write token"),
        (backend.settings().write_token(""), "not empty"),
        (backend.settings().write_token("same").read_token("same"), "must differ"),
        (keyless, "AWS_ACCESS_KEY_ID"),
    ] {
        let error = runtime.block_on(settings.start()).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
    witness.set_nonblocking(true).unwrap();
    assert!(witness.accept().is_err());
}

#[test]
fn a_server_with_no_write_token_serves_only_its_own_machine() {
    let (backend, runtime) = (Backend::new(), tokio::runtime::Runtime::new().unwrap());
    let server = runtime.block_on(backend.settings().start()).unwrap();
    let (user, file) = (Http::new(server.url()), recorded_with(Filter::new(), 1, 1));
    user.put("/v1/replays/cup/blocks/0", &file).json();
    let download = user.get("/v1/replays/cup");
    assert!(download.body == file);
    assert_eq!(user.get("/v1/replays").json()["replays"][0]["id"], "cup");
    for host in ["other.example", "localhost.example", "other.example@localhost"] {
        user.clone().header("host", host).get("/v1/replays").refused(403, "localhost");
    }
    for (name, value) in [
        ("forwarded", "for=192.0.2.7"),
        ("via", "1.1 edge"),
        ("x-forwarded-for", "127.0.0.1"),
        ("x-forwarded-host", "replays.example"),
        ("x-forwarded-proto", "https"),
        ("x-real-ip", "192.0.2.7"),
        ("cf-connecting-ip", "192.0.2.7"),
    ] {
        let proxied = user.clone().header(name, value);
        for (method, path) in
            [("GET", ""), ("GET", "/cup"), ("PUT", "/cup/end"), ("DELETE", "/cup")]
        {
            proxied
                .send(method, &format!("/v1/replays{path}"), &[])
                .refused(403, "RETAKE_WRITE_TOKEN");
        }
    }
    assert!(download.header("cache-control").starts_with("private"));

    let site = Site::new();
    site.viewer().header("x-forwarded-for", "192.0.2.7").get("/v1/replays").json();
}

#[test]
fn https_works_and_an_unknown_certificate_is_refused() {
    let certify = || rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let (ours, other) = (certify(), certify());
    let (certificate, key) = (ours.cert.pem(), ours.signing_key.serialize_pem());
    let site = Site::with(move |settings| settings.tls(certificate.clone(), key.clone()));
    let trusting =
        |pem: String| Client::builder().token(WRITE_TOKEN).root_certificates(pem).build().unwrap();
    let client = trusting(ours.cert.pem());
    let (mut game, _) = Game::start(client.upload(&site.servers[0].url()).id("cup"));
    game.play(3);
    game.finish();
    assert!(site.url("cup").starts_with("https://"));
    assert_eq!(client.open(&site.url("cup")).unwrap().last_tick(), Some(29));
    for wary in [trusting(other.cert.pem()), Client::new()] {
        assert_eq!(wary.open(&site.url("cup")).unwrap_err().kind(), ErrorKind::Denied);
    }
}
