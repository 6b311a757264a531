//! A scripted stand-in for the model's API, on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

/// Given a request, the content blocks of the reply.
type Script = dyn Fn(&Value) -> Vec<Value> + Send + Sync;

pub struct StandIn {
    pub url: String,
    requests: Arc<Mutex<Vec<Value>>>,
}

pub fn says(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

pub fn calls(id: &str, tool: &str, input: Value) -> Value {
    json!({ "type": "tool_use", "id": id, "name": tool, "input": input })
}

impl StandIn {
    pub fn serve(script: impl Fn(&Value) -> Vec<Value> + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let stand_in = Self { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let (script, requests): (Arc<Script>, _) = (Arc::new(script), stand_in.requests.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (script, requests) = (script.clone(), requests.clone());
                std::thread::spawn(move || answer(stream, &*script, &requests));
            }
        });
        stand_in
    }

    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }

    /// What the model was told about one of its tool calls.
    pub fn result_of(&self, id: &str) -> String {
        let requests = self.requests();
        let messages = requests.iter().flat_map(|request| request["messages"].as_array().unwrap());
        let mut blocks = messages.filter_map(|message| message["content"].as_array()).flatten();
        blocks.find(|block| block["tool_use_id"] == id).unwrap_or_else(|| panic!("no result for {id}")).to_string()
    }
}

fn answer(mut stream: TcpStream, script: &Script, requests: &Mutex<Vec<Value>>) -> std::io::Result<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<_> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let request: Value = serde_json::from_reader(reader.take(length.unwrap_or(0))).unwrap_or_default();
    if request["stream"] != true {
        return stream.write_all(b"HTTP/1.1 404 Not Found\r\nconnection: close\r\ncontent-length: 0\r\n\r\n");
    }
    requests.lock().unwrap().push(request.clone());
    // Titles and summaries are asked for without tools.
    let blocks = if request["tools"].as_array().is_some_and(|tools| !tools.is_empty()) {
        script(&request)
    } else {
        vec![says("ok")]
    };
    let stop_reason = if blocks.iter().any(|block| block["type"] == "tool_use") { "tool_use" } else { "end_turn" };
    let usage = json!({ "input_tokens": 1, "output_tokens": 1 });
    let message = json!({ "id": format!("msg_{}", fastrand::u64(..)), "type": "message", "role": "assistant", "model": request["model"], "content": [], "usage": usage });
    let mut events = vec![json!({ "type": "message_start", "message": message })];
    for (index, mut block) in blocks.into_iter().enumerate() {
        let delta = match block["type"].as_str() {
            Some("text") => json!({ "type": "text_delta", "text": std::mem::replace(&mut block["text"], json!("")) }),
            _ => {
                json!({ "type": "input_json_delta", "partial_json": std::mem::replace(&mut block["input"], json!({})).to_string() })
            }
        };
        events.push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
        events.push(json!({ "type": "content_block_delta", "index": index, "delta": delta }));
        events.push(json!({ "type": "content_block_stop", "index": index }));
    }
    events.extend([
        json!({ "type": "message_delta", "delta": { "stop_reason": stop_reason }, "usage": usage }),
        json!({ "type": "message_stop" }),
    ]);
    let body: String =
        events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).collect();
    write!(
        stream,
        "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/event-stream\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
}
