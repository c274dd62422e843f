//! Who may use the server: whoever has its address, token and all, and no other page in their browser.

use axum::http::header::{HOST, ORIGIN};
use axum::http::{HeaderMap, Uri};

pub(crate) struct Guard {
    token: String,
    port: u16,
}

/// The value of one of a query's fields.
pub(crate) fn field<'a>(uri: &'a Uri, name: &str) -> Option<&'a str> {
    uri.query()?.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
}

impl Guard {
    /// A guard with a new token of 128 bits from the system.
    pub fn new(port: u16) -> std::io::Result<Self> {
        let mut bits = [0; 16];
        getrandom::fill(&mut bits).map_err(std::io::Error::other)?;
        Ok(Self { token: format!("{:032x}", u128::from_le_bytes(bits)), port })
    }

    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token)
    }

    /// Why a request is refused, if it is.
    pub fn objection(&self, uri: &Uri, headers: &HeaderMap) -> Option<&'static str> {
        // Another name that resolves to this machine would give that name's pages the run of the server.
        let host = headers.get(HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        if !matches!(name, "127.0.0.1" | "localhost") || port.parse() != Ok(self.port) {
            return Some("the host must be 127.0.0.1 or localhost, with the port that the command printed");
        }
        // Browsers send no Origin when a page embeds something, but they do say where that page is from.
        let is = |name: &str, value: &str| headers.get(name).is_some_and(|found| found == value);
        let embedded = (is("sec-fetch-site", "cross-site") || is("sec-fetch-site", "same-site"))
            && !is("sec-fetch-dest", "document");
        if embedded || headers.get_all(ORIGIN).iter().any(|origin| *origin != format!("http://{host}")) {
            return Some(
                "requests from other origins are refused; open the address that the command printed",
            );
        }
        // Every byte is compared, so that the time taken says nothing of where a guess went wrong.
        let given = field(uri, "token").unwrap_or_default();
        let difference = given.bytes().zip(self.token.bytes()).fold(0, |sum, (a, b)| sum | (a ^ b));
        (difference != 0 || given.len() != self.token.len())
            .then_some("the token is missing or wrong; open the whole address that the command printed")
    }
}
