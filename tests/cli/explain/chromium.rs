//! Drives a headless Chromium by its DevTools protocol, over a pipe. Clicks and keys are real input.

use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --remote-debugging-pipe";

/// The protocol's bit for the Shift key.
pub const SHIFT: u32 = 8;

pub struct Chromium {
    process: Child,
    replies: BufReader<ChildStdout>,
    folder: PathBuf,
    session: Value,
    calls: u64,
    /// All that the browser has reported of its own accord since the page was opened.
    events: Vec<Value>,
}

impl Chromium {
    /// Starts `chromium`, or the program that `IDOM_BROWSER` names.
    pub fn start() -> Chromium {
        let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("explain-browser");
        _ = std::fs::remove_dir_all(&folder);
        std::fs::create_dir_all(&folder).unwrap();
        // It reads from descriptor 3 and writes to 4. The time limit ends a test that would hang.
        let mut command = Command::new("sh");
        command.args([
            "-c",
            r#"exec timeout 300 "${IDOM_BROWSER:-chromium}" "$@" 3<&0 4>&1 >&2"#,
            "sh",
        ]);
        command
            .args(FLAGS.split_whitespace())
            .arg(format!("--user-data-dir={}/profile", folder.display()));
        // SAFETY: it takes no arguments, and cannot fail.
        if unsafe { libc::geteuid() } == 0 {
            command.arg("--no-sandbox");
        }
        let log = std::fs::File::create(folder.join("log")).unwrap();
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let (replies, session) = (BufReader::new(process.stdout.take().unwrap()), Value::Null);
        let mut browser =
            Chromium { process, replies, folder, session, calls: 0, events: Vec::new() };
        let tab = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let tab = json!({ "targetId": tab["targetId"], "flatten": true });
        browser.session = browser.call("Target.attachToTarget", tab)["sessionId"].take();
        for domain in ["Page", "Runtime", "Network", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        let screen =
            json!({ "width": 1600, "height": 900, "deviceScaleFactor": 1, "mobile": false });
        browser.call("Emulation.setDeviceMetricsOverride", screen);
        browser
    }

    fn receive(&mut self) -> Value {
        let mut message = Vec::new();
        self.replies.read_until(0, &mut message).unwrap();
        assert_eq!(
            message.pop(),
            Some(0),
            "the browser has stopped: see {:?}",
            self.folder.join("log")
        );
        serde_json::from_slice(&message).unwrap()
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.calls += 1;
        let mut request = json!({ "id": self.calls, "method": method, "params": params });
        if !self.session.is_null() {
            request["sessionId"] = self.session.clone();
        }
        self.process.stdin.as_mut().unwrap().write_all(format!("{request}\0").as_bytes()).unwrap();
        loop {
            let mut message = self.receive();
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{request}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    /// Writes `page` to a file, and opens that.
    pub fn open(&mut self, name: &str, page: &str) {
        let path = self.folder.join(name);
        std::fs::write(&path, page).unwrap();
        self.events.clear();
        self.call("Page.navigate", json!({ "url": format!("file://{}", path.display()) }));
        while !self.events.iter().any(|event| event["method"] == "Page.loadEventFired") {
            let event = self.receive();
            self.events.push(event);
        }
    }

    /// Checks that the page has asked for nothing but itself, and that nothing has gone wrong in it.
    pub fn assert_quiet(&self) {
        let of = |method| self.events.iter().filter(move |event| event["method"] == method);
        let urls = of("Network.requestWillBeSent").map(|event| &event["params"]["request"]["url"]);
        let urls: Vec<_> = urls.filter(|url| !url.as_str().unwrap().starts_with("data:")).collect();
        assert_eq!(urls.len(), 1, "{urls:?}");
        assert_eq!(of("Runtime.exceptionThrown").chain(of("Log.entryAdded")).next(), None);
    }

    pub fn evaluate(&mut self, script: &str) -> Value {
        let mut reply =
            self.call("Runtime.evaluate", json!({ "expression": script, "returnByValue": true }));
        assert!(reply["exceptionDetails"].is_null(), "{script}: {reply}");
        reply["result"]["value"].take()
    }

    /// The text of each element that `selector` finds.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({})]", json!(selector));
        serde_json::from_value(self.evaluate(&format!("{all}.map((it) => it.textContent.trim())")))
            .unwrap()
    }

    /// Clicks near the start of the first element that `selector` finds whose text begins with `text`.
    pub fn click(&mut self, selector: &str, text: &str, modifiers: u32) {
        let (selector, text) = (json!(selector), json!(text));
        let place = self.evaluate(&format!(
            "{{
                const node = [...document.querySelectorAll({selector})]
                    .find((it) => it.textContent.trim().startsWith({text}));
                node.scrollIntoView({{ block: 'nearest', inline: 'start' }});
                const box = node.getBoundingClientRect();
                [box.left + 4, box.top + Math.min(box.height / 2, 12)]
            }}"
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({
                "type": kind, "x": place[0], "y": place[1],
                "button": "left", "clickCount": 1, "modifiers": modifiers,
            });
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Presses each of `keys`, which have spaces between them.
    pub fn press(&mut self, keys: &str) {
        for key in keys.split(' ') {
            // The browser's own handling of a key goes by its number.
            let number =
                [("Tab", 9), ("Escape", 27)].iter().find(|it| it.0 == key).map_or(0, |it| it.1);
            for kind in ["keyDown", "keyUp"] {
                let event = json!({ "type": kind, "key": key, "windowsVirtualKeyCode": number });
                self.call("Input.dispatchKeyEvent", event);
            }
        }
    }
}

impl Drop for Chromium {
    /// It exits when its pipe is closed, which `wait` does first.
    fn drop(&mut self) {
        _ = self.process.wait();
    }
}
