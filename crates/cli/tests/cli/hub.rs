//! The variables that direct the download of pretrained weights, against servers on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use crate::photos::with_photos;

const PINNED_REQUEST: &str = "GET /timm/resnet50.a1_in1k/resolve/767268603ca0cb0bfe326fa87277f19c419566ef/model.safetensors HTTP/1.1";

fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (listener, address)
}

/// The message of a download that must fail, with no other setting of the hub or of a proxy.
fn failed_download(variables: &[(&str, &str)]) -> String {
    let sandbox = with_photos();
    let mut command = sandbox.command("embed test -o e.npz");
    for name in ["INDET_OFFLINE", "INDET_MIRROR", "HF_HUB_OFFLINE"] {
        command.env_remove(name);
    }
    for name in ["ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"] {
        command.env_remove(name).env_remove(name.to_lowercase());
    }
    let output = command.envs(variables.iter().copied()).output().unwrap();
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

/// Answers with a status that only this server would give, and returns the request's first line.
fn refuse(mut stream: TcpStream) -> String {
    let lines = BufReader::new(&stream).lines().map(Result::unwrap);
    let request = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
    stream
        .write_all(b"HTTP/1.1 418 Teapot\r\nContent-Length: 0\r\n\r\n")
        .unwrap();
    request[0].clone()
}

#[test]
fn the_endpoint_is_asked_for_the_pinned_revision_unless_offline() {
    let (listener, address) = listen();
    let server = thread::spawn(move || refuse(listener.accept().unwrap().0));
    let endpoint = ("HF_ENDPOINT", &*format!("http://{address}/"));
    assert!(failed_download(&[endpoint, ("HF_HUB_OFFLINE", "True")]).contains("HF_HUB_OFFLINE"));
    let message = failed_download(&[endpoint, ("HF_HUB_OFFLINE", "0")]);
    assert!(message.contains("status: 418"), "{message}");
    assert_eq!(server.join().unwrap(), PINNED_REQUEST);
}

#[test]
fn a_socks_proxy_carries_the_download() {
    let (silent_hub, hub_address) = listen();
    let (proxy, proxy_address) = listen();
    // RFC 1928, with no authentication and an IPv4 target. It then answers in the hub's place.
    let server = thread::spawn(move || {
        let mut stream = proxy.accept().unwrap().0;
        let mut greeting = [0; 2];
        stream.read_exact(&mut greeting).unwrap();
        stream
            .read_exact(&mut vec![0; usize::from(greeting[1])])
            .unwrap();
        stream.write_all(&[5, 0]).unwrap();
        let mut connect = [0; 10];
        stream.read_exact(&mut connect).unwrap();
        stream.write_all(&[5, 0, 0, 1, 127, 0, 0, 1, 0, 0]).unwrap();
        assert_eq!(refuse(stream), PINNED_REQUEST);
        u16::from_be_bytes([connect[8], connect[9]])
    });
    let message = failed_download(&[
        ("HF_ENDPOINT", &format!("http://{hub_address}")),
        ("ALL_PROXY", &format!("socks5://{proxy_address}")),
    ]);
    assert!(message.contains("status: 418"), "{message}");
    assert_eq!(
        server.join().unwrap(),
        silent_hub.local_addr().unwrap().port()
    );
}
