//! Shells and language interpreters: is the program a file, or text on this line?

use super::calls::Call;
use super::options::{Options, is_listed};
use super::target::HOLE;
use super::walk::{Input, Walker};
use super::{Effect, Reach, Shape};

fn is_stream(script: &str) -> bool {
    is_listed("- /dev/stdin /dev/fd/* /proc/self/fd/*", script)
}

/// The program text that arrives by pipe, heredoc or `<(…)`, when no script file is named.
fn streamed(walker: &Walker, script: Option<&String>) -> Option<Input> {
    match script {
        Some(script) if script == "/dev/fd/63" => Some(Input::Pipe),
        Some(script) if !is_stream(script) => None,
        _ => Some(walker.input.clone()).filter(|input| *input != Input::Inherited),
    }
}

pub fn shell(walker: &mut Walker, call: &Call) {
    let args: Vec<_> =
        call.args.iter().map(|word| word.strip_prefix('+').map_or(word.clone(), |flag| format!("-{flag}"))).collect();
    let (options, rest) = Options::leading(&args, "-o -O --rcfile --init-file");
    if options.has("-n") {
        return;
    }
    let text = match (options.has("-c --command"), streamed(walker, rest.first().filter(|_| !options.has("-s")))) {
        (true, _) => rest.first().cloned(),
        (false, Some(Input::Text(text))) => Some(text),
        (false, Some(_)) => return walker.opaque("text piped into a shell"),
        (false, None) => None,
    };
    let input = walker.input.clone();
    if !options.has("-c --command") {
        walker.input = Input::Inherited;
    }
    text.iter().for_each(|text| walker.nested(|walker| walker.script(text)));
    walker.input = input;
}

pub fn eval(walker: &mut Walker, call: &Call) {
    walker.opaque(&format!("`{}`", call.name));
    walker.nested(|walker| walker.script(&call.args.join(" ")));
}

pub fn trap(walker: &mut Walker, call: &Call) {
    // It fires later, wherever the shell has got to.
    walker.folders = vec![HOLE.into()];
    call.options.operands.iter().take(1).for_each(|line| walker.nested(|walker| walker.script(line)));
}

fn inline(walker: &mut Walker, call: &Call, text: String) {
    walker.effects.push(Effect::InlineCode { by: call.name.clone(), text });
}

fn code_or_stream(walker: &mut Walker, call: &Call, code: &[&str], script: Option<&String>) {
    match streamed(walker, script) {
        _ if !code.is_empty() => inline(walker, call, call.args.join(" ")),
        Some(Input::Text(text)) => inline(walker, call, text),
        Some(_) => inline(walker, call, String::new()),
        None => {}
    }
}

pub fn python(walker: &mut Walker, call: &Call) {
    // Whatever follows `-m module` or `-c code` is not Python's own.
    for end in 1..=call.args.len().min(16) {
        let (options, _) = Options::leading(&call.args[..end], "-c -m -W -X");
        if let Some(module) = options.value("-m") {
            let words: Vec<_> = [module.to_owned()].into_iter().chain(call.args[end..].iter().cloned()).collect();
            return walker.call_tool(&words);
        }
        if let Some(code) = options.value("-c") {
            return code_or_stream(walker, call, &[code], None);
        }
    }
    code_or_stream(walker, call, &[], Options::leading(call.args, "-W -X").1.first());
}

pub fn javascript(walker: &mut Walker, call: &Call) {
    let (options, rest) =
        Options::leading(call.args, "-r --require --import --loader --input-type --env-file -C --conditions");
    if options.has("-e -p --eval --print") || rest.first().is_some_and(|verb| verb == "eval") {
        inline(walker, call, call.args.join(" "));
    } else if !options.has("-c --check --test --run") {
        code_or_stream(walker, call, &[], rest.first());
    }
}

/// Perl and Ruby, which can also edit in place.
pub fn perl(walker: &mut Walker, call: &Call) {
    let valued = if call.name == "perl" { "-e -E -I -M -m -F" } else { "-e -I -r -C -F -E" };
    let (options, rest) = Options::leading(call.args, valued);
    let code = options.values(if call.name == "perl" { "-e -E" } else { "-e" });
    if options.has("-i") {
        let files = &rest[usize::from(code.is_empty()).min(rest.len())..];
        files.iter().for_each(|file| walker.write(Shape::InPlace, &format!("{} -i", call.name), file, Reach::Entry));
        let opens_files =
            |code: &&str| ["open", "system", "unlink", "rename", "File", "`"].iter().any(|word| code.contains(word));
        if !code.iter().any(opens_files) {
            return;
        }
    }
    code_or_stream(walker, call, &code, rest.first());
}

pub fn other(walker: &mut Walker, call: &Call) {
    let (options, rest) = Options::leading(call.args, "-r -e -d");
    code_or_stream(walker, call, &options.values("-r -e"), rest.first());
}
