//! Visiting every command of a parsed line, knowing which folders it may run in.

use std::collections::HashMap;

use shuck_ast::{
    BinaryOp, Command, CompoundCommand, DeclOperand, Redirect, RedirectKind, RedirectTarget, SimpleCommand, Stmt,
    StmtSeq, StmtTerminator,
};
use shuck_parser::parser::Parser;
use shuck_parser::{ShellDialect, ShellProfile};

use super::target::{self, HOLE};
use super::written::{ends_early, has_false_comment};
use super::{Effect, Reach, Shape, Surroundings, Target};
use crate::limits;

pub const TOO_DEEP: &str = "a command nested over 64 levels deep";
const MOST_FOLDERS: usize = 8;

/// What a command finds on its standard input.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Input {
    Inherited,
    Pipe,
    Text(String),
}

pub struct Walker<'a> {
    pub line: &'a str,
    pub surroundings: &'a Surroundings,
    pub effects: Vec<Effect>,
    /// The folders that the next command may run in, if the last one succeeded.
    pub folders: Vec<String>,
    /// The same if it failed; `None` when that makes no difference.
    pub folders_on_failure: Option<Vec<String>>,
    /// The line has made a folder, so a `cd` to one that is not there yet may work.
    pub made_folder: bool,
    pub variables: HashMap<String, String>,
    pub reads_variables: bool,
    pub input: Input,
    depth: usize,
    /// Bytes that may still be parsed, which bounds text that is parsed again at every level.
    budget: usize,
}

pub fn effects(line: &str, surroundings: &Surroundings) -> Vec<Effect> {
    let mut walker = Walker {
        line,
        surroundings,
        effects: Vec::new(),
        folders: vec![surroundings.cwd.clone()],
        folders_on_failure: None,
        made_folder: false,
        variables: HashMap::new(),
        reads_variables: true,
        input: Input::Inherited,
        depth: 0,
        budget: 8 * limits::COMMAND_BYTES,
    };
    walker.script(line);
    walker.effects
}

impl Walker<'_> {
    pub fn opaque(&mut self, cause: &str) {
        self.effects.push(Effect::Opaque { cause: cause.into() });
    }

    pub fn spend(&mut self, bytes: usize) -> bool {
        self.budget = self.budget.saturating_sub(bytes);
        if self.budget == 0 {
            self.opaque("a command too intricate to read");
        }
        self.budget > 0
    }

    pub fn targets(&self, path: &str, reach: Reach) -> Vec<Target> {
        self.folders.iter().map(|cwd| Target::new(&target::join(cwd, path), reach)).collect()
    }

    pub fn write(&mut self, shape: Shape, by: &str, path: &str, reach: Reach) {
        let is_device = ["/dev/null", "/dev/std", "/dev/tty", "/dev/fd/", "/proc/self/fd/"]
            .iter()
            .any(|device| path.starts_with(device));
        if !is_device && !path.is_empty() {
            let writes =
                self.targets(path, reach).into_iter().map(|target| Effect::Write { shape, by: by.into(), target });
            self.effects.extend(writes);
        }
    }

    pub fn enter(&mut self, folder: &str) {
        self.folders = self.folders.iter().map(|cwd| target::join(cwd, folder)).collect();
        self.folders.iter_mut().filter(|cwd| cwd.len() > 4096).for_each(|cwd| *cwd = HOLE.into());
    }

    fn also_in(&mut self, folders: Vec<String>) {
        self.folders.extend(folders);
        self.folders.sort_unstable();
        self.folders.dedup();
        if self.folders.len() > MOST_FOLDERS {
            self.folders = vec![HOLE.into()];
        }
    }

    fn forget_outcome(&mut self) {
        let on_failure = self.folders_on_failure.take();
        self.also_in(on_failure.unwrap_or_default());
    }

    /// One level further down.
    pub fn nested(&mut self, walk: impl FnOnce(&mut Self)) {
        if self.depth >= limits::COMMAND_DEPTH {
            return self.opaque(TOO_DEEP);
        }
        self.depth += 1;
        walk(self);
        self.depth -= 1;
    }

    /// In another process, whose `cd` is its own.
    pub fn apart(&mut self, walk: impl FnOnce(&mut Self)) {
        let folders = self.folders.clone();
        walk(self);
        (self.folders, self.folders_on_failure) = (folders, None);
    }

    /// The same, fed by a pipe.
    pub fn piped(&mut self, walk: impl FnOnce(&mut Self)) {
        let input = std::mem::replace(&mut self.input, Input::Pipe);
        self.apart(walk);
        self.input = input;
    }

    pub fn script(&mut self, text: &str) {
        if !self.spend(text.len()) {
            return;
        }
        let text = &text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let profile = ShellProfile::native(ShellDialect::Bash);
        let parsed =
            Parser::with_limits_and_profile(text, 4 * limits::COMMAND_DEPTH, 4 * text.len() + 1000, profile).parse();
        if !parsed.is_ok() {
            self.opaque("a line that does not parse");
        }
        if has_false_comment(text) {
            self.opaque("a word that is continued with `#`");
        }
        self.sequence(&parsed.file.body, text);
    }

    fn sequence(&mut self, body: &StmtSeq, source: &str) {
        for statement in body.iter() {
            match statement.terminator {
                Some(StmtTerminator::Background(_)) => self.apart(|walker| walker.list(statement, source)),
                _ => self.list(statement, source),
            }
            self.forget_outcome();
        }
    }

    /// `a && b || c | d`, in a loop because the tree is as deep as the list is long.
    fn list(&mut self, mut first: &Stmt, source: &str) {
        let mut rest = Vec::new();
        while let Command::Binary(binary) = &first.command {
            first.redirects.iter().for_each(|redirect| drop(self.redirect(redirect, source)));
            rest.push((binary.op, &*binary.right));
            first = &binary.left;
        }
        match rest.last() {
            Some((BinaryOp::Pipe | BinaryOp::PipeAll, _)) => self.apart(|walker| walker.statement(first, source)),
            _ => self.statement(first, source),
        }
        for (operator, next) in rest.into_iter().rev() {
            let failed = self.folders_on_failure.take().unwrap_or_else(|| self.folders.clone());
            match operator {
                BinaryOp::And => {
                    self.list(next, source);
                    let mut also_failed = self.folders_on_failure.take().unwrap_or_else(|| self.folders.clone());
                    also_failed
                        .extend(failed.into_iter().filter(|folder| !also_failed.contains(folder)).collect::<Vec<_>>());
                    also_failed.truncate(MOST_FOLDERS + 1);
                    self.folders_on_failure = Some(also_failed);
                }
                BinaryOp::Or => {
                    let succeeded = self.folders.clone();
                    self.folders = if failed.is_empty() { succeeded.clone() } else { failed };
                    self.list(next, source);
                    self.forget_outcome();
                    self.also_in(succeeded);
                }
                BinaryOp::Pipe | BinaryOp::PipeAll => self.piped(|walker| walker.list(next, source)),
            }
        }
    }

    fn statement(&mut self, statement: &Stmt, source: &str) {
        let given = statement.redirects.iter().filter_map(|redirect| self.redirect(redirect, source)).last();
        let outer = given.map(|input| std::mem::replace(&mut self.input, input));
        match &statement.command {
            Command::Simple(command) => self.simple(command, source),
            Command::Decl(declaration) => {
                declaration.assignments.iter().for_each(|assignment| self.assign(assignment, false, source));
                for operand in &declaration.operands {
                    match operand {
                        DeclOperand::Assignment(assignment) => self.assign(assignment, true, source),
                        DeclOperand::Flag(word) | DeclOperand::Dynamic(word) => drop(self.expand(word, source)),
                        DeclOperand::Name(name) => self.embedded_at(name.span, source),
                    }
                }
            }
            Command::Builtin(builtin) => {
                self.embedded_at(statement.span, source);
                if matches!(builtin, shuck_ast::BuiltinCommand::Exit(_)) {
                    // Nothing runs after `cd dir || exit` in the folder where the `cd` failed.
                    self.folders.clear();
                }
            }
            Command::Compound(compound) => self.nested(|walker| walker.compound(compound, source)),
            Command::Function(function) => {
                // It may be called from anywhere, with anything on its input.
                let (folders, input) = (
                    std::mem::replace(&mut self.folders, vec![HOLE.into()]),
                    std::mem::replace(&mut self.input, Input::Pipe),
                );
                self.nested(|walker| walker.list(&function.body, source));
                self.folders.retain(|folder| *folder != HOLE.to_string());
                self.also_in(folders);
                self.input = input;
            }
            Command::Binary(_) | Command::AnonymousFunction(_) => self.opaque("zsh syntax"),
        }
        if statement.negated {
            self.forget_outcome();
        }
        if let Some(outer) = outer {
            self.input = outer;
        }
        if self.folders.is_empty() && !matches!(statement.command, Command::Builtin(_)) {
            self.folders = vec![HOLE.into()];
        }
    }

    fn simple(&mut self, command: &SimpleCommand, source: &str) {
        if self.folders.is_empty() {
            self.folders = vec![HOLE.into()];
        }
        let only_assigns =
            command.name.span.start.offset() == command.name.span.end.offset() || command.name.parts.is_empty();
        command.assignments.iter().for_each(|assignment| self.assign(assignment, only_assigns, source));
        // A name from a variable is a computed one, even when the line sets that variable.
        self.reads_variables = false;
        let mut words = self.expand(&command.name, source);
        self.reads_variables = true;
        for word in &command.args {
            words.extend(self.expand(word, source));
        }
        self.call(&words);
    }

    /// A body that may or may not run.
    fn branch(&mut self, body: &StmtSeq, source: &str) {
        let before = self.folders.clone();
        self.sequence(body, source);
        self.also_in(before);
    }

    fn repeated(&mut self, bodies: &[&StmtSeq], source: &str) {
        let before = self.folders.clone();
        bodies.iter().for_each(|body| self.branch(body, source));
        if self.folders != before && self.spend(source.len()) {
            // The second round starts where the first one ended.
            self.folders = vec![HOLE.into()];
            bodies.iter().for_each(|body| self.branch(body, source));
        }
    }

    fn compound(&mut self, compound: &CompoundCommand, source: &str) {
        match compound {
            CompoundCommand::If(command) => {
                self.sequence(&command.condition, source);
                let others = command.elif_branches.iter().flat_map(|(condition, body)| [condition, body]);
                let start = self.folders.clone();
                for body in [&command.then_branch].into_iter().chain(others).chain(&command.else_branch) {
                    self.also_in(start.clone());
                    self.branch(body, source);
                }
            }
            CompoundCommand::For(command) => {
                command.words.iter().flatten().for_each(|word| drop(self.expand(word, source)));
                self.repeated(&[&command.body], source);
            }
            CompoundCommand::Select(command) => {
                command.words.iter().for_each(|word| drop(self.expand(word, source)));
                self.repeated(&[&command.body], source);
            }
            CompoundCommand::ArithmeticFor(command) => {
                self.embedded_at(command.left_paren_span.merge(command.right_paren_span), source);
                self.repeated(&[&command.body], source);
            }
            CompoundCommand::While(command) => self.repeated(&[&command.condition, &command.body], source),
            CompoundCommand::Until(command) => self.repeated(&[&command.condition, &command.body], source),
            CompoundCommand::Case(command) => {
                self.expand(&command.word, source);
                for case in &command.cases {
                    case.patterns.iter().for_each(|pattern| self.embedded_at(pattern.span, source));
                    self.branch(&case.body, source);
                }
            }
            CompoundCommand::Subshell(body) => self.apart(|walker| walker.sequence(body, source)),
            CompoundCommand::BraceGroup(body) => self.sequence(body, source),
            CompoundCommand::Arithmetic(command) => self.double_brackets(command.span, source),
            CompoundCommand::Conditional(command) => self.embedded_at(command.span, source),
            CompoundCommand::Time(command) => command.command.iter().for_each(|timed| self.list(timed, source)),
            CompoundCommand::Coproc(command) => self.apart(|walker| walker.list(&command.body, source)),
            CompoundCommand::Repeat(_) | CompoundCommand::Foreach(_) | CompoundCommand::Always(_) => {
                self.opaque("zsh syntax")
            }
        }
    }

    /// Returns the new standard input, if the redirect gives one.
    fn redirect(&mut self, redirect: &Redirect, source: &str) -> Option<Input> {
        let word = match &redirect.target {
            RedirectTarget::Word(word) => self.expand(word, source).join(" "),
            RedirectTarget::Heredoc(heredoc) => {
                let rest_of_line =
                    source.get(heredoc.delimiter.span.end.offset()..).and_then(|rest| rest.lines().next());
                if rest_of_line.is_some_and(|rest| rest.replace("<<<", "").contains("<<")) {
                    self.opaque("two heredocs on one line");
                }
                if ends_early(heredoc, source) {
                    self.opaque("a heredoc whose last line is continued");
                }
                return Some(Input::Text(self.heredoc(&heredoc.body, heredoc.delimiter.expands_body, source)));
            }
        };
        match redirect.kind {
            RedirectKind::HereString => return Some(Input::Text(word)),
            RedirectKind::Input if word.starts_with("/dev/fd/") => return Some(Input::Pipe),
            RedirectKind::Input => return redirect.fd.is_none().then_some(Input::Inherited),
            RedirectKind::DupInput | RedirectKind::HereDoc | RedirectKind::HereDocStrip => {}
            RedirectKind::DupOutput if word.chars().all(|c| c.is_ascii_digit() || c == '-') => {}
            _ => self.write(Shape::Redirect, ">", &word, Reach::Entry),
        }
        None
    }
}
