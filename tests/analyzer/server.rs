//! A rust-analyzer process with one file of a scratch crate open, driven over LSP.

use lsp_server::{Message, Notification, Request, Response};
use serde_json::{Value as Json, json};
use std::io::BufReader;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::{env, fs};

/// The error code of a request that a change overtook, and of one that the server cancelled.
const TRY_AGAIN: [i32; 2] = [-32801, -32802];

pub struct Server {
    process: Child,
    output: BufReader<ChildStdout>,
    uri: String,
    text: String,
    serial: i32,
}

impl Server {
    /// Returns when the crate and its macros are loaded.
    pub fn start() -> Server {
        let idom = Path::new(env!("CARGO_MANIFEST_DIR"));
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("analyzer");
        let manifest = format!(
            "[package]\nname = 'scratch'\nedition = '2024'\n[workspace]\n\
             [dependencies]\nidom.path = {idom:?}\n"
        );
        fs::create_dir_all(root.join("src")).unwrap();
        fs::write(root.join("Cargo.toml"), manifest).unwrap();
        fs::write(root.join("src/lib.rs"), "").unwrap();
        fs::copy(idom.join("Cargo.lock"), root.join("Cargo.lock")).unwrap();

        let mut process = Command::new(env::var("IDOM_ANALYZER").unwrap_or("rust-analyzer".into()))
            .current_dir(&root)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("rust-analyzer should be installed");
        let output = BufReader::new(process.stdout.take().unwrap());
        let root = format!("file://{}", root.display());
        let uri = format!("{root}/src/lib.rs");
        let mut server = Server { process, output, uri, text: String::new(), serial: 0 };
        let setup = json!({
            "rootUri": root,
            "capabilities": { "experimental": { "serverStatusNotification": true } },
            "initializationOptions": { "checkOnSave": false, "cachePriming": { "enable": false } },
        });
        server.request("initialize", setup);
        server.notify("initialized", json!({}));
        let file = json!({ "uri": server.uri, "languageId": "rust", "version": 0, "text": "" });
        server.notify("textDocument/didOpen", json!({ "textDocument": file }));
        while !matches!(server.receive(), Message::Notification(n) if n.params["quiescent"] == true)
        {
        }
        server
    }

    /// Replaces the file's text, which must be ASCII.
    pub fn edit(&mut self, text: &str) {
        (self.text, self.serial) = (text.to_owned(), self.serial + 1);
        let file = json!({ "uri": self.uri, "version": self.serial });
        let change = json!({ "textDocument": file, "contentChanges": [{ "text": text }] });
        self.notify("textDocument/didChange", change);
    }

    pub fn hover(&mut self, offset: usize) -> String {
        self.ask("hover", offset)["contents"]["value"].as_str().unwrap_or_default().to_owned()
    }

    /// The offsets of the definitions of the name at `offset`.
    pub fn definitions(&mut self, offset: usize) -> Vec<usize> {
        let places = self.ask("definition", offset);
        items(&places).map(|place| self.offset(&place["range"]["start"])).collect()
    }

    /// The text, once the name at `offset` has been changed to `renamed`.
    pub fn rename(&mut self, offset: usize) -> String {
        let change = self.ask("rename", offset);
        let mut edits = Vec::from_iter(items(&change["documentChanges"][0]["edits"]));
        edits.sort_by_key(|edit| self.offset(&edit["range"]["start"]));
        let mut text = self.text.clone();
        for edit in edits.into_iter().rev() {
            let [start, end] = ["start", "end"].map(|key| self.offset(&edit["range"][key]));
            text.replace_range(start..end, edit["newText"].as_str().unwrap());
        }
        text
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn completions(&mut self, offset: usize) -> Vec<String> {
        let list = self.ask("completion", offset);
        // A label may go on with the arguments, or with the name's aliases.
        let name = |item: &Json| Some(item["label"].as_str()?.split(['(', ' ']).next()?.to_owned());
        items(&list["items"]).filter_map(name).collect()
    }

    /// What rust-analyzer itself, without rustc, marks as wrong.
    pub fn errors(&mut self) -> Vec<String> {
        let report = self.ask("diagnostic", 0);
        let errors = items(&report["items"]).filter(|item| item["severity"] == 1);
        errors.map(|error| format!("{} at {}", error["message"], error["range"])).collect()
    }

    fn offset(&self, position: &Json) -> usize {
        let number = |key| position[key].as_u64().unwrap() as usize;
        let lines = self.text.split_inclusive('\n').take(number("line"));
        lines.map(str::len).sum::<usize>() + number("character")
    }

    fn ask(&mut self, what: &str, offset: usize) -> Json {
        let before = &self.text[..offset];
        let line = before.matches('\n').count();
        let character = before.rsplit('\n').next().unwrap().len();
        let is_label = self.text[offset..].starts_with('\'');
        let params = json!({
            "textDocument": { "uri": self.uri },
            "position": { "line": line, "character": character },
            "newName": if is_label { "'renamed" } else { "renamed" },
        });
        self.request(&format!("textDocument/{what}"), params)
    }

    /// The result, which is null if the server refuses.
    fn request(&mut self, method: &str, params: Json) -> Json {
        self.serial += 1;
        self.send(Request::new(self.serial.into(), method.to_owned(), &params).into());
        loop {
            match self.receive() {
                Message::Response(Response { error: Some(error), .. })
                    if TRY_AGAIN.contains(&error.code) =>
                {
                    return self.request(method, params);
                }
                Message::Response(response) => return response.result.unwrap_or_default(),
                _ => {}
            }
        }
    }

    fn notify(&mut self, method: &str, params: Json) {
        self.send(Notification::new(method.to_owned(), params).into());
    }

    fn send(&mut self, message: Message) {
        message.write(self.process.stdin.as_mut().unwrap()).unwrap();
    }

    fn receive(&mut self) -> Message {
        Message::read(&mut self.output).unwrap().expect("rust-analyzer should keep running")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn items(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}
