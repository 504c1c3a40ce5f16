//! Fetching the face model, from a stand-in for the hub.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use crate::portrait::{YUNET, damaged_model, test_data};
use crate::support::{Finished, Running, TestDir};

/// Serves `file` after a redirect, as the hub does, with each of the `statuses` and then the last
/// again. Returns its address, and the requested paths.
fn stand_in_hub(statuses: &[&'static str], file: Vec<u8>) -> (String, mpsc::Receiver<String>) {
    let (listener, (sender, paths)) = (TcpListener::bind("127.0.0.1:0").unwrap(), mpsc::channel());
    let address = format!("http://{}", listener.local_addr().unwrap());
    let last = statuses[statuses.len() - 1];
    let mut statuses = Vec::from(statuses).into_iter();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let path = request[0].split(' ').nth(1).unwrap();
            let (status, body) = match path {
                "/stored" => (statuses.next().unwrap_or(last), &file[..]),
                _ => ("302 Found\r\nLocation: /stored", &[][..]),
            };
            let _ = sender.send(path.to_owned());
            let head = format!(
                "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                body.len()
            );
            let _ = stream.write_all(&[head.as_bytes(), body].concat());
        }
    });
    (address, paths)
}

fn with_photo() -> TestDir {
    let dir = TestDir::new();
    std::fs::copy(test_data("astronaut.png"), dir.path("in/a.png")).unwrap();
    dir
}

fn batch_with_hub(dir: &TestDir, hub: &str, variables: &[(&str, &str)]) -> Finished {
    let mut command = dir.command("batch in -o out --faces --overwrite");
    command
        .env("HF_ENDPOINT", hub)
        .env("XDG_CACHE_HOME", dir.path("cache"));
    for name in [
        "all_proxy",
        "http_proxy",
        "https_proxy",
        "no_proxy",
        "hf_hub_offline",
    ] {
        command.env_remove(name).env_remove(name.to_uppercase());
    }
    command.envs(variables.iter().copied());
    Running::start(command).wait()
}

#[test]
fn the_model_is_fetched_once_and_only_kept_with_the_right_hash() {
    let dir = with_photo();
    let model = std::fs::read(test_data(YUNET)).unwrap();
    for (status, file, cause) in [
        ("404 Not Found", Vec::new(), "Not Found"),
        ("200 OK", damaged_model(), "SHA-256"),
        ("200 OK", vec![0; 3 << 20], "too large"),
    ] {
        let place = format!("{YUNET} as {:?}", dir.path("cache/rustpostfx").join(YUNET));
        (batch_with_hub(&dir, &stand_in_hub(&[status], file).0, &[]).exited(1)).logged(&[
            &place,
            "--face-model",
            cause,
        ]);
        assert_eq!(
            [dir.files("out"), dir.files("cache/rustpostfx")].concat(),
            [""; 0]
        );
    }

    let ((hub, paths), cached) = (
        stand_in_hub(&["200 OK"], model.clone()),
        format!("cache/rustpostfx/{YUNET}"),
    );
    let path = format!(
        "/opencv/face_detection_yunet/resolve/3cc26e7f1014a5ee5d74a42acee58bafc9d0a310/{YUNET}"
    );
    for _ in ["missing", "truncated"] {
        (batch_with_hub(&dir, &hub, &[]).without_warnings()).logged(&["Fetching", &path]);
        assert!(dir.read(&cached) == model);
        assert!(
            !batch_with_hub(&dir, &hub, &[])
                .succeeded()
                .log
                .contains("Fetching")
        );
        assert_eq!(Vec::from_iter(paths.try_iter()), [&path, "/stored"]);
        dir.write(&cached, &model[..1000]);
    }
}

#[test]
fn a_busy_hub_is_asked_again_and_no_other_error_is() {
    let dir = with_photo();
    let model = std::fs::read(test_data(YUNET)).unwrap();
    const BUSY: &str = "429 Too Many Requests\r\nRetry-After: 0";
    for (statuses, code, requests, text) in [
        (&[BUSY][..], 1, 5, "The hub answers 429"),
        (&["403 Forbidden", "200 OK"], 1, 1, "The hub answers 403"),
        (
            &[BUSY, "503 Service Unavailable", "200 OK"],
            0,
            3,
            "Trying again",
        ),
    ] {
        let (hub, paths) = stand_in_hub(statuses, model.clone());
        batch_with_hub(&dir, &hub, &[]).exited(code).logged(&[text]);
        assert_eq!(
            paths.try_iter().filter(|path| path == "/stored").count(),
            requests
        );
    }
}

#[test]
fn offline_mode_and_an_unreachable_hub_or_proxy_are_named() {
    let dir = with_photo();
    let (hub, paths) = stand_in_hub(&["200 OK"], std::fs::read(test_data(YUNET)).unwrap());
    let closed = format!(
        "http://{}",
        TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
    );
    let offline = [("HF_HUB_OFFLINE", "1")];
    batch_with_hub(&dir, &hub, &offline)
        .exited(1)
        .logged(&["HF_HUB_OFFLINE forbids"]);
    batch_with_hub(&dir, &closed, &[])
        .exited(1)
        .logged(&["cannot be reached"]);
    let proxy = ("http_proxy", closed.as_str());
    batch_with_hub(&dir, &hub, &[proxy])
        .exited(1)
        .logged(&["cannot be reached"]);
    assert_eq!(paths.try_iter().count(), 0);

    batch_with_hub(&dir, &hub, &[proxy, ("no_proxy", "localhost,127.0.0.1")]).without_warnings();
    batch_with_hub(&dir, &hub, &offline).without_warnings();
}
