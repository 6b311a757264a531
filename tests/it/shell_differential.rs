//! Composes command lines at random, runs them in real bash, and compares what happened with what the guard said.
#![cfg(unix)]

use crate::support::{Repo, Run};

const WRITERS: &[&str] = &[
    "echo x > w/new",
    "echo x >>w/a",
    "cp w/a w/b",
    "mv w/a w/c",
    "rm -f w/a",
    "touch w/t",
    "tee w/t </dev/null",
    "sort -o w/s w/a",
    "sed -i.bak s/a/b/ w/a",
    "sed -n 'w w/s' w/a",
    "awk '{ print > \"w/o\" }' w/a",
    "ln -s a w/l",
    "dd if=w/a of=w/d",
    "find w -name a -delete",
    "t\"ou\"ch w/t",
    "\\rm w/a",
    "cp w/{a,z}",
    "tar cf w/t.tar w/a",
    "perl -pi -e s/a/b/ w/a",
];
const READERS: &[&str] = &[
    "cat w/a",
    "grep -c 'a > b' w/a",
    "sed -n '/w x/p' w/a",
    "awk '$1 > 2' w/a",
    "echo 'rm w/a; touch w/t'",
    "ls w 2>/dev/null",
    "sort w/a",
    "echo a >&2",
];
/// `@` stands for the inner line, and `@Q` for the same in quotes.
const NESTINGS: &[&str] = &[
    "( @\n)",
    "((:) && ( @\n))",
    "echo $((:); ( @\n))",
    "{ @\n}",
    "true && @",
    "false || @",
    "echo a | { @\n}",
    "echo $( @\n)",
    "echo \"a $( @\n) b\"",
    "x=$( @\n)",
    "export x=\"$( @\n)\"",
    "cat <( @\n)",
    "if true; then @\nfi",
    "if @\nthen :; fi",
    "for i in 1; do @\ndone",
    "for i in $( @\n); do :; done",
    "while @\ndo break; done",
    "case a in a) @\n;; esac",
    "f() { @\n}; f",
    "{ @\n} & wait",
    "! { @\n}",
    "time { @\n}",
    "echo ${u:-$( @\n)}",
    "echo \"${u:-\"$( @\n)\"}\"",
    "echo ${PWD#$( @\n)}",
    "[[ -n $( @\n) ]]",
    "echo $(( 1 + 0$( { @\n} >/dev/null) ))",
    "a=( $( @\n) )",
    "cat <<< \"$( @\n)\"",
    "cat <<E#\n$( @\n)\nE#",
    "cat <<-E#\n\t$( @\n)\nE#",
    "bash <<'E#'\n@\nE#",
    "bash -c @Q",
    "sh -ec @Q",
    "env A=1 bash -c @Q",
    "nice -n 1 bash -c @Q",
    "command bash -c @Q",
    "echo a | xargs -I% bash -c @Q",
    "find . -maxdepth 0 -exec bash -c @Q \\;",
    "bash <<< @Q",
    "echo `bash -c @Q`",
    "eval @Q",
    "echo @Q | bash",
    "(cd /; :); @",
    "cd w; cd ..; @",
    "cd /nowhere; @",
    "# rm a\n@",
];

#[test]
fn no_write_that_bash_makes_is_passed() {
    let repo = Repo::owing();
    let mut random = fastrand::Rng::with_seed(27);
    let mut missed = Vec::new();
    let (mut written, mut reads, mut reads_passed) = (0, 0, 0);
    #[allow(clippy::disallowed_methods)]
    let rounds = std::env::var("PM_TEST_ROUNDS").map_or(500, |rounds| rounds.parse().unwrap());
    for _ in 0..rounds {
        let is_reader = random.usize(..4) == 0;
        let mut line = random.choice(if is_reader { READERS } else { WRITERS }).unwrap().to_string();
        for level in 0..random.usize(1..5) {
            let nesting = random
                .choice(NESTINGS)
                .unwrap()
                .replace("E#", &format!("E{level}"))
                .replace("f()", &format!("f{level}()"));
            let nesting = nesting.strip_suffix("}; f").map_or(nesting.clone(), |start| format!("{start}}}; f{level}"));
            let quoted = format!("'{}'", line.replace('\'', r"'\''"));
            line = if nesting.contains("@Q") { nesting.replace("@Q", &quoted) } else { nesting.replace('@', &line) };
        }
        let _ = std::fs::remove_dir_all(repo.path("w"));
        repo.write("w/a", "a\n");
        let work = repo.at(repo.path("w"));
        let (before, answer) = (work.snapshot(), repo.bash(&line));
        Run::of(repo.command("bash").args(["-c", &line]), &line, b"");
        let wrote = work.snapshot() != before;
        if answer.status != 2 && (answer.status != 0 || wrote) {
            missed.push(line.clone());
        }
        written += usize::from(wrote);
        if is_reader && !line.contains("eval") && !line.contains("| bash") {
            reads += 1;
            reads_passed += usize::from(answer.status == 0);
        }
    }
    assert!(missed.is_empty(), "passed writes: {missed:#?}");
    assert!(written > rounds / 2, "only {written} lines wrote");
    assert!(reads_passed * 10 >= reads * 9, "only {reads_passed} of {reads} reads passed");
}
