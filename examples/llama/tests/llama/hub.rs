//! Downloading, from a server of the test's own.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, thread};

use safetensors::Dtype;
use serde_json::json;
use tempfile::TempDir;

use crate::program::{llama, run, spelled};
use crate::tiny::Tiny;

/// Serves a folder's files, and returns the address. While a file `cut` exists, replies of weights end early.
fn serve(folder: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client).lines().map_while(Result::ok);
            let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
            let name = request[0].split(' ').nth(1).unwrap().rsplit('/').next().unwrap();
            let (status, body) = fs::read(folder.join(name)).map_or((404, Vec::new()), |body| (200, body));
            let len = body.len();
            let head = format!(
                "HTTP/1.1 {status} -\r\nX-Repo-Commit: 5eed\r\nContent-Length: {len}\r\nConnection: close\r\n\r\n"
            );
            let sent = if name.ends_with("safetensors") && folder.join("cut").exists() { len / 2 } else { len };
            let _ = client.write_all(&[head.as_bytes(), &body[..sent]].concat());
        }
    });
    address
}

fn by_name(endpoint: &str, home: &Path) -> Command {
    let mut command = llama("owner/tiny", "w3", 2);
    command.env("HF_ENDPOINT", endpoint).env("HF_HOME", home).env_remove("HF_HUB_CACHE").env_remove("HF_TOKEN");
    for proxy in ["all_proxy", "http_proxy", "https_proxy"] {
        command.env_remove(proxy).env_remove(proxy.to_uppercase());
    }
    command
}

#[test]
fn a_named_model_is_downloaded_once_and_a_broken_download_is_not_kept() {
    let tiny = Tiny::new(Dtype::F32, json!({ "num_hidden_layers": 1 }));
    let expected = spelled(&tiny.continued(&[3], 2));
    for shards in [1, 2] {
        let (served, home) = (tiny.save(shards), TempDir::new().unwrap());
        let mut command = by_name(&serve(served.path().into()), home.path());
        fs::write(served.path().join("cut"), "").unwrap();
        assert!(run(&mut command, 1).1.contains("cannot be had from the Hub"));
        fs::remove_file(served.path().join("cut")).unwrap();
        assert_eq!(run(&mut command, 0).0, expected);
        drop(served);
        assert_eq!(run(&mut command, 0).0, expected);
    }
}

#[test]
fn an_unknown_name_is_reported() {
    let home = TempDir::new().unwrap();
    let report = run(&mut by_name(&serve(home.path().into()), home.path()), 1).1;
    assert!(report.contains("owner/tiny is not a folder, and cannot be had from the Hub") && report.contains("404"));
}
