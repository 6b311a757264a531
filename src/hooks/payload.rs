//! What the host sends a hook.

use std::borrow::Cow;
use std::path::Path;

use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Payload<'a> {
    pub hook_event_name: Option<String>,
    pub cwd: Option<String>,
    pub tool_name: Option<String>,
    #[serde(borrow)]
    pub tool_input: Option<&'a RawValue>,
    pub agent_id: Option<String>,
    pub agent_type: Option<String>,
    pub last_assistant_message: Option<String>,
}

/// What a tool call would do.
pub enum Call {
    /// An edit tool, with its target if that could be read.
    Edit(Option<String>),
    Command(String),
    /// A command in a language that the guard does not parse.
    PowerShell(String),
    McpWrite(Vec<String>),
    Other,
}

const MCP_WRITERS: [&str; 20] = [
    "write_file",
    "edit_file",
    "move_file",
    "create_file",
    "delete_file",
    "append_file",
    "copy_file",
    "patch_file",
    "edit_block",
    "apply_patch",
    "apply_diff",
    "str_replace",
    "create_text_file",
    "create_new_file",
    "replace_text_in_file",
    "replace_content",
    "replace_regex",
    "replace_symbol_body",
    "insert_after_symbol",
    "insert_before_symbol",
];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input<'a> {
    command: Option<String>,
    #[serde(borrow)]
    file_path: Option<Cow<'a, str>>,
    notebook_path: Option<String>,
    path: Option<String>,
    relative_path: Option<String>,
    source: Option<String>,
    destination: Option<String>,
}

impl<'a> Payload<'a> {
    /// One that cannot be read is empty.
    pub fn read(text: &'a str) -> Self {
        text.trim_start().starts_with('{').then(|| serde_json::from_str(text).ok()).flatten().unwrap_or_default()
    }

    pub fn cwd(&self) -> Option<&Path> {
        self.cwd.as_deref().filter(|cwd| !cwd.is_empty()).map(Path::new)
    }

    /// A call that cannot be made out is taken for an edit, which is the safe side.
    pub fn call(&self) -> Call {
        let input = || self.tool_input.and_then(|input| serde_json::from_str::<Input>(input.get()).ok());
        match self.tool_name.as_deref().filter(|name| !name.is_empty()) {
            None | Some("Edit" | "Write" | "MultiEdit" | "NotebookEdit") => {
                Call::Edit(input().and_then(|input| input.file_path.map(Cow::into_owned).or(input.notebook_path)))
            }
            Some(name @ ("Bash" | "Monitor" | "PowerShell")) => match (name, input().map(|input| input.command)) {
                ("PowerShell", Some(Some(command))) => Call::PowerShell(command),
                (_, Some(Some(command))) => Call::Command(command),
                // A monitor may watch a socket instead.
                ("Monitor", Some(None)) => Call::Other,
                _ => Call::Edit(None),
            },
            Some(name)
                if name.starts_with("mcp__")
                    && name.rsplit("__").next().is_some_and(|tool| MCP_WRITERS.contains(&tool)) =>
            {
                let Input { file_path, path, relative_path, source, destination, .. } = input().unwrap_or_default();
                Call::McpWrite(
                    [file_path.map(Cow::into_owned), path, relative_path, source, destination]
                        .into_iter()
                        .flatten()
                        .collect(),
                )
            }
            Some(_) => Call::Other,
        }
    }
}
