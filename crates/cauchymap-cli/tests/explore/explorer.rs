//! A running `cauchymap explore`, and the requests that a page would make of it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub struct Explorer {
    pub folder: TempDir,
    pub host: String,
    pub token: String,
    child: Child,
    rows: usize,
}

pub struct Frame {
    pub points: Vec<[f32; 2]>,
    pub precision: Vec<u8>,
    pub status: Value,
}

/// The command in a new folder, whose `rows.csv` holds this text.
pub fn command(table: &str, flags: &str) -> (Command, TempDir) {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("rows.csv"), table).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_cauchymap"));
    command.args(["explore", "rows.csv", "--quiet"]).args(flags.split_whitespace()).current_dir(&folder);
    (command, folder)
}

/// A table of noisy clouds. Row `i` is in cloud `i % clouds`.
pub fn clouds(rows: usize, columns: usize, clouds: usize) -> String {
    let mut state = 1u64;
    let mut noise = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 54) as f64 / 1024.0
    };
    let names: String = (0..columns).map(|column| format!(",x{column}")).collect();
    let line = |row: usize| {
        let value = |column| format!(",{:.3}", noise() + if column == row % clouds { 3.0 } else { 0.0 });
        format!("cloud {}{}\n", row % clouds, (0..columns).map(value).collect::<String>())
    };
    format!("kind{names}\n{}", (0..rows).map(line).collect::<String>())
}

impl Explorer {
    pub fn start(table: &str, flags: &str) -> Self {
        let (mut command, folder) = command(table, flags);
        let (mut child, mut address) = (command.stdout(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut address).unwrap();
        let (host, token) = address.trim().strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        Self { folder, host: host.into(), token: token.into(), child, rows: table.lines().count() - 1 }
    }

    /// Sends a request, such as `GET /`, with just these headers, and leaves the answer unread.
    pub fn send(&self, request: &str, headers: &str, body: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        let length = body.len();
        let text = format!(
            "{request} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        );
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }

    /// The status and the body of the answer.
    pub fn fetch(&self, request: &str, headers: &str, body: &str) -> (u16, Vec<u8>) {
        let mut answer = Vec::new();
        self.send(request, headers, body).read_to_end(&mut answer).unwrap();
        let head = answer.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
        (String::from_utf8_lossy(&answer[9..12]).parse().unwrap(), answer.split_off(head + 4))
    }

    pub fn own_host(&self) -> String {
        format!("Host: {}\r\n", self.host)
    }

    pub fn ask(&self, order: Value) -> (u16, String) {
        let request = format!("POST /command?token={}", self.token);
        let (status, body) = self.fetch(&request, &self.own_host(), &order.to_string());
        (status, String::from_utf8_lossy(&body).into())
    }

    /// Gives an order that must be obeyed, and returns the frame that follows.
    pub fn order(&self, order: Value) -> Frame {
        let (status, body) = self.ask(order);
        assert_eq!(status, 200, "{body}");
        self.frame_after(0)
    }

    pub fn frame_after(&self, seen: u64) -> Frame {
        let (status, bytes) =
            self.fetch(&format!("GET /frame?token={}&after={seen}", self.token), &self.own_host(), "");
        assert_eq!(status, 200);
        let (coordinates, rest) = bytes.split_at(8 * self.rows);
        let values: Vec<f32> =
            coordinates.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
        Frame {
            points: values.as_chunks().0.to_vec(),
            precision: rest[..self.rows].to_vec(),
            status: serde_json::from_slice(&rest[self.rows..]).unwrap(),
        }
    }

    pub fn until(&self, holds: impl Fn(&Value) -> bool) -> Frame {
        let mut frame = self.frame_after(0);
        while !holds(&frame.status) {
            frame = self.frame_after(frame.status["state"]["frame"].as_u64().unwrap());
        }
        frame
    }

    pub fn settled(&self) -> Frame {
        self.until(|status| status["settled"] == true)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.path().join(name)).unwrap()
    }
}

impl Drop for Explorer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
