//! The closed list of programs that write. The guard and its docs page both come from here.

use super::Shape::{self, FileOp, Git, InPlace, InlineCode, Opaque, Redirect, Tool};
use super::calls::{Call, openspec_archive};
use super::walk::Walker;
use super::{awk, files, find, git, interpreters, sed, wrappers};
use Writes::*;

#[derive(Clone, Copy)]
pub(super) enum Writes {
    /// The folder that it runs in.
    Folder,
    FolderGivenOperands,
    Operands,
    OperandsOrFolder,
    Removes,
    /// The value of one of these flags.
    Value(&'static str),
    Judged(fn(&mut Walker, &Call)),
}

/// Lists are words with spaces between them, as `options` reads them.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub shape: Shape,
    pub programs: &'static str,
    /// The choices for each level of subcommand.
    pub verbs: &'static [&'static str],
    /// It writes only with one of these flags, if any are listed.
    pub with: &'static str,
    /// It only reads with one of these.
    pub unless: &'static str,
    pub valued: &'static str,
    /// Flags that name the folder to work in.
    pub folder: &'static str,
    pub writes: Writes,
    /// For the docs, where the flags do not tell.
    note: &'static str,
}

const fn row(shape: Shape, programs: &'static str, verbs: &'static [&'static str], writes: Writes) -> Row {
    Row { shape, programs, verbs, with: "", unless: "", valued: "", folder: "", writes, note: "" }
}

macro_rules! setters {
    ($($field:ident),+) => {
        impl Row {$(
            const fn $field(self, $field: &'static str) -> Self {
                Self { $field, ..self }
            }
        )+}
    };
}
setters!(with, unless, valued, folder, note);

impl Row {
    pub fn follows_getopt(&self) -> bool {
        matches!(self.shape, InPlace | FileOp | Git)
    }
}

/// Git aside, the other programs take `-` for their standard output.
pub(super) const DASH_IS_A_FILE: &str =
    "tee sponge sed sort shuf cp ln link mv install rm rmdir unlink truncate fallocate dd split csplit find";
pub(super) const GIT_VALUED: &str = "-C -c --git-dir --work-tree --namespace --config-env";
pub(super) const TOOL_VALUED: &str = "--config --config-path --ignore-path --exclude --extend-exclude --select --extend-select --ignore \
    --line-length --target-version --edition --parser --plugin --ext --profile --cache-dir --cache-location --rule";
const CARGO_FOLDER: &str = "--manifest-path -C";
const NPM_FOLDER: &str = "--prefix -C --dir --cwd";
const NPM_VALUED: &str =
    "-w -F --workspace --filter --omit --include --loglevel --registry --cache --store-dir --reporter";
const NPM_READS: &str = "-g --global --dry-run --no-save";
const PATCH_VALUED: &str = "-p -i -o -r -F -B -z --input --output --strip";
const PY_FOLDER: &str = "--directory --project -C";

#[rustfmt::skip]
const FILES: &[Row] = &[
    row(Redirect, "tee sponge", &[], Operands),
    row(InPlace, "sed", &[], Judged(sed::sed)).valued("-e -f -l --expression --file").note("with `-i`, or a script with `w` or `e`"),
    row(InPlace, "awk gawk mawk nawk", &[], Judged(awk::awk)).valued("-F -v -f -e -i --source --file --include --assign")
        .note("with `-i inplace`, or a program that redirects or runs a writer"),
    row(InPlace, "ed ex vi vim nvim", &[], Judged(files::editor)).valued("-c -p -u -S -i --cmd"),
    row(InPlace, "sort shuf iconv", &[], Value("-o --output")).with("-o --output").valued("-o --output -k -t -S -T"),
    row(InPlace, "uniq", &[], Judged(files::later_operands)).valued("-f -s -w").note("with an output operand"),
    row(InPlace, "xxd", &[], Judged(files::later_operands)).valued("-s -l -c -g -o -n").note("with an output operand"),
    row(InPlace, "yq", &[], Judged(files::last_operand)).with("-i --inplace --in-place"),
    row(InPlace, "sd", &[], Judged(files::sd)).unless("-p --preview").valued("-f -n").note("with a file"),
    row(InPlace, "dos2unix unix2dos", &[], Operands).unless("-i --info*"),
    row(FileOp, "cp ln link", &[], Judged(files::copy)).valued("-t -S --target-directory --suffix"),
    row(FileOp, "mv", &[], Judged(files::relocate)).valued("-t -S --target-directory --suffix"),
    row(FileOp, "install", &[], Judged(files::install)).valued("-t -m -o -g -S --target-directory --mode --owner --group"),
    row(FileOp, "rsync", &[], Judged(files::copy)).unless("-n --dry-run --list-only")
        .valued("-e -f --exclude --include --filter --exclude-from --include-from --files-from"),
    row(FileOp, "scp", &[], Judged(files::copy)).valued("-i -P -o -F -J"),
    row(FileOp, "rm rmdir unlink shred trash rimraf", &[], Removes),
    row(FileOp, "touch", &[], Operands).valued("-d -t -r --date --reference"),
    row(FileOp, "truncate fallocate", &[], Operands).valued("-s -r -l --size --reference --length"),
    row(FileOp, "rename", &[], Judged(files::later_operands)).unless("-n --no-act --dry-run"),
    row(FileOp, "dd", &[], Judged(files::dd)).note("with `of=`"),
    row(FileOp, "patch", &[], Judged(files::patch)).unless("--dry-run --check").folder("-d --directory").valued(PATCH_VALUED),
    row(FileOp, "patch", &[], Value("-o --output")).with("--dry-run --check").folder("-d --directory").valued(PATCH_VALUED).note("and `-o`"),
    row(FileOp, "tar bsdtar", &[], Judged(files::tar)).valued("--file --directory").note("when it extracts or creates"),
    row(FileOp, "unzip", &[], Folder).unless("-l -t -p -v -c -z -Z").folder("-d").valued("-P"),
    row(FileOp, "7z 7za 7zz", &["x e"], Judged(files::seven_zip)).unless("-so").valued("-o"),
    row(FileOp, "zip", &[], Judged(files::first_operand)).unless("-sf"),
    row(FileOp, "cpio", &[], Folder).with("-i --extract").unless("-t --list").folder("-D"),
    row(FileOp, "gzip gunzip bzip2 bunzip2 xz unxz zstd unzstd", &[], Operands).unless("-c -l -t --stdout --to-stdout --list --test"),
    row(FileOp, "split csplit", &[], Judged(files::split)).valued("-l -b -n -a -C -f --prefix"),
    row(FileOp, "find", &[], Judged(find::find)).note("with `-delete`, `-fprint`, or `-exec` of a writer"),
    row(FileOp, "fd fdfind", &[], Judged(find::fd)).note("with `--exec` of a writer"),
    row(FileOp, "curl", &[], Judged(files::curl)).with("-o -O -D -c --output --remote-name* --dump-header --cookie-jar")
        .valued("-o -D -c -H -d -X -u -w -A -e -F -b -m -x -T --output --output-dir --dump-header --cookie-jar --header --data*"),
    row(FileOp, "wget", &[], Judged(files::wget)).unless("--spider").valued("-O -P --output-document --directory-prefix"),
];

#[rustfmt::skip]
const GIT: &[Row] = &[
    row(Git, "git", &["apply"], Judged(git::apply)).unless("--cached").note("but not `--check` or `--stat`"),
    row(Git, "git", &["am cherry-pick revert checkout-index"], Folder).unless("--show-current-patch --quit"),
    row(Git, "git", &["restore"], Judged(git::restore)).valued("-s --source").note("but not `--staged` alone"),
    row(Git, "git", &["checkout"], Judged(git::checkout)).valued("-b -B --orphan").note("of paths, or with `--force`"),
    row(Git, "git", &["switch"], Folder).with("-f --force --discard-changes").valued("-c -C"),
    row(Git, "git", &["reset"], Folder).with("--hard --merge --keep"),
    row(Git, "git", &["read-tree"], Folder).with("-u"),
    row(Git, "git", &["stash"], Judged(git::stash)).note("but not `list`, `show` or `drop`"),
    row(Git, "git", &["clean"], Folder).with("-f --force -i").unless("-n --dry-run").valued("-e"),
    row(Git, "git", &["mv"], Judged(files::relocate)).unless("-n --dry-run"),
    row(Git, "git", &["rm"], OperandsOrFolder).unless("--cached -n --dry-run"),
    row(Git, "git", &["merge-file"], Judged(files::first_operand)).unless("-p --stdout").valued("-L"),
    row(Git, "git", &["diff log show diff-tree diff-index range-diff"], Value("--output")).with("--output").valued("--output"),
    row(Git, "git", &["archive"], Value("-o --output")).with("-o --output").valued("-o --output"),
    row(Git, "git", &["format-patch"], Judged(git::format_patch)).unless("--stdout").valued("-o --output-directory --output"),
    row(Git, "git", &["clone"], Judged(git::clone)).valued("-b -o -c --branch --depth --origin --filter"),
    row(Git, "git", &["submodule subtree", "add"], Folder),
    row(Git, "git", &["rebase"], Judged(git::runs_commands)).with("-x --exec").valued("-x --exec").note("of a writer"),
    row(Git, "git", &["submodule bisect", "foreach run"], Judged(git::runs_commands)).note("of a writer"),
];

#[rustfmt::skip]
const TOOLS: &[Row] = &[
    row(Tool, "cargo", &["fmt"], Folder).unless("--check --emit=stdout --version").folder(CARGO_FOLDER).valued("-p --color --emit"),
    row(Tool, "cargo", &["fix add remove rm update upgrade set-version vendor generate-lockfile"], Folder).unless("--dry-run -n").folder(CARGO_FOLDER).valued("-p -F --color"),
    row(Tool, "cargo", &["clippy machete"], Folder).with("--fix").folder(CARGO_FOLDER).valued("--color"),
    row(Tool, "cargo", &["sort"], Folder).unless("-c --check -p --print"),
    row(Tool, "cargo", &["init new"], OperandsOrFolder).valued("--name --vcs"),
    row(Tool, "cargo", &["insta", "accept approve review"], Folder),
    row(Tool, "cargo", &["insta", "test"], Folder).with("--accept*"),
    row(Tool, "rustfmt", &[], Operands).unless("--check --emit=stdout --emit=json --emit=checkstyle --print-config").valued("--emit --color"),
    row(Tool, "taplo", &["fmt format"], OperandsOrFolder).unless("--check"),
    row(Tool, "prettier", &[], OperandsOrFolder).with("--write -w"),
    row(Tool, "eslint stylelint oxlint standard xo tslint markdownlint markdownlint-cli2 next ng", &[], OperandsOrFolder).with("--fix").valued("-c -f"),
    row(Tool, "biome", &["check format lint migrate"], OperandsOrFolder).with("--write --fix --apply*"),
    row(Tool, "deno dprint", &["fmt"], OperandsOrFolder).unless("--check"),
    row(Tool, "deno", &["add remove"], Folder),
    row(Tool, "jest vitest playwright", &[], Folder).with("-u --update --updateSnapshot --update-snapshots").valued("-t"),
    row(Tool, "npm pnpm bun", &["install i"], FolderGivenOperands).unless(NPM_READS).folder(NPM_FOLDER).valued(NPM_VALUED).note("with a package"),
    row(Tool, "npm pnpm yarn bun", &["add remove rm uninstall un update up upgrade dedupe init create"], Folder).unless(NPM_READS).folder(NPM_FOLDER).valued(NPM_VALUED),
    row(Tool, "npm pnpm", &["version"], FolderGivenOperands).folder(NPM_FOLDER).note("with a version"),
    row(Tool, "npm pnpm", &["pkg", "set delete fix"], Folder).folder(NPM_FOLDER),
    row(Tool, "npm", &["audit", "fix"], Folder).unless("--dry-run").folder(NPM_FOLDER),
    row(Tool, "npm pnpm yarn bun", &[], Folder).with("--fix --write").folder(NPM_FOLDER),
    row(Tool, "ncu npm-check-updates", &[], Folder).with("-u --upgrade"),
    row(Tool, "black isort pyupgrade mdformat", &[], Operands).unless("--check* --diff -c -d --code --stdout").valued("-l -t -W"),
    row(Tool, "ruff", &["format"], OperandsOrFolder).unless("--check --diff --stdin-filename"),
    row(Tool, "ruff", &["check"], OperandsOrFolder).with("--fix --fix-only --add-noqa").unless("--diff --no-fix --stdin-filename"),
    row(Tool, "uv poetry", &["export"], Value("-o --output*")).with("-o --output*").valued("-o --output --output-file"),
    row(Tool, "uv", &["pip", "compile"], Value("-o --output-file")).with("-o --output-file").valued("-o --output-file"),
    row(Tool, "autopep8 yapf autoflake docformatter clang-format", &[], Operands).with("-i --in-place"),
    row(Tool, "uv poetry pdm rye pixi", &["add remove update lock"], Folder).unless("--dry-run --check --locked").folder(PY_FOLDER),
    row(Tool, "uv poetry", &["init new"], OperandsOrFolder).valued("--name --python"),
    row(Tool, "pipenv", &["install uninstall"], FolderGivenOperands).note("with a package"),
    row(Tool, "pip-compile", &[], Folder).unless("-n --dry-run"),
    row(Tool, "json.tool", &[], Judged(files::later_operands)).valued("--indent").note("with an output operand"),
    row(Tool, "zipfile tarfile", &[], Judged(files::last_operand)).with("-e --extract"),
    row(Tool, "gofmt goimports gofumpt golines shfmt 2to3 codespell typos", &[], OperandsOrFolder).with("-w --write --write-changes").valued("-r -local -i"),
    row(Tool, "go", &["fmt fix get generate"], Folder).unless("-n -diff").folder("-C"),
    row(Tool, "go", &["mod work", "tidy init edit vendor use sync"], Folder).unless("-diff -json -print").folder("-C"),
    row(Tool, "golangci-lint clang-tidy swiftlint", &[], Folder).with("--fix"),
    row(Tool, "gci", &["write"], Operands).valued("-s --section"),
    row(Tool, "golangci-lint", &["fmt"], Folder).unless("-d --diff"),
    row(Tool, "rubocop standardrb", &[], OperandsOrFolder).with("-a -A -x --fix --autocorrect* --auto-correct*"),
    row(Tool, "bundle composer", &["add remove require update"], Folder),
    row(Tool, "terraform tofu", &["fmt"], OperandsOrFolder).unless("-check --check -write=false"),
    row(Tool, "mix dart dotnet zig", &["format fmt"], Folder).unless("--check* --dry-run --verify-no-changes --output=none"),
    row(Tool, "ast-grep sg", &[], Folder).with("-U --update-all"),
    row(Tool, "openspec", &["init update"], Folder).unless("-h"),
    row(Tool, "openspec", &["archive"], Judged(openspec_archive)).unless("-h").valued("--store"),
];

#[rustfmt::skip]
const CODE: &[Row] = &[
    row(InlineCode, "python pypy py", &[], Judged(interpreters::python)).note("with `-c`, a heredoc or a pipe"),
    row(InlineCode, "node nodejs bun deno tsx ts-node", &[], Judged(interpreters::javascript)).note("with `-e`, `-p`, a heredoc or a pipe"),
    row(InlineCode, "perl ruby", &[], Judged(interpreters::perl)).note("with `-e`, a heredoc or a pipe; with `-i` it is in-place"),
    row(InlineCode, "php lua", &[], Judged(interpreters::other)).note("with `-r`, `-e`, a heredoc or a pipe"),
    row(Opaque, "eval pwsh powershell", &[], Judged(interpreters::eval)),
    row(Opaque, "sh bash zsh dash ksh ash fish source .", &[], Judged(interpreters::shell)).note("fed by a pipe; `-c` text and heredocs are read"),
    row(Opaque, "trap", &[], Judged(interpreters::trap)).note("of a writer"),
];

pub(super) fn rows() -> impl Iterator<Item = &'static Row> {
    [FILES, GIT, TOOLS, CODE].into_iter().flatten()
}

fn in_backticks(list: &str) -> String {
    list.split_whitespace().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(" ")
}

/// The table and the wrappers, as Markdown.
pub fn markdown() -> String {
    let mut page = String::from("| Shape | Program | Subcommand | Writes | Only reads with |\n|---|---|---|---|---|\n");
    for row in rows() {
        let verbs = row.verbs.iter().map(|choices| in_backticks(choices)).collect::<Vec<_>>().join(", then ");
        let with = if row.with.is_empty() { String::new() } else { format!("with {} ", in_backticks(row.with)) };
        let when = Some(with + row.note).filter(|when| !when.is_empty()).unwrap_or("always".into());
        let cells = [row.shape.name(), &in_backticks(row.programs), &verbs, when.trim(), &in_backticks(row.unless)];
        page += &format!("| {} |\n", cells.join(" | "));
    }
    page += "\n## Wrappers\n\nThe command behind each of these is judged as if it stood alone.\n\n| Program | Subcommand |\n|---|---|\n";
    for wrapper in wrappers::WRAPPERS {
        page += &format!("| {} | {} |\n", in_backticks(wrapper.programs), in_backticks(wrapper.verbs));
    }
    page
}
