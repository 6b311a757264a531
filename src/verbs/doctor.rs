use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::Serialize;

use crate::plugin::{self, Installed};
use crate::refusal::Refusal;
use crate::rules::lost;
use crate::survey::Survey;
use crate::view::{Page, Report, Tone};
use crate::workspace::{Context, Project};

/// Say whether the guard is really in force
///
/// Looks at the plugin, the binary that its hooks run, a clash with the PM plugin, the state and the merge driver.
/// Exits 1 if anything needs mending.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pm-engine doctor")]
pub struct Args {}

#[derive(Serialize, JsonSchema)]
struct Check {
    name: &'static str,
    ok: bool,
    message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    remedy: Option<String>,
}

fn fine(name: &'static str, message: impl Into<String>) -> Check {
    Check { name, ok: true, message: message.into(), remedy: None }
}

fn fault(name: &'static str, message: impl Into<String>, remedy: impl Into<String>) -> Check {
    Check { name, ok: false, message: message.into(), remedy: Some(remedy.into()) }
}

#[derive(Serialize, JsonSchema)]
pub struct Output {
    healthy: bool,
    checks: Vec<Check>,
}

pub fn run(context: &Context, _: Args) -> Result<Output> {
    let mut checks = host_checks(context)?;
    match context.project_if_any() {
        Some(project) => checks.extend(project_checks(context, project)?),
        None => checks.push(fine("state", "there is no project here, so the guard passes everything")),
    }
    Ok(Output { healthy: checks.iter().all(|check| check.ok), checks })
}

fn can_run(context: &Context, program: &str) -> bool {
    let folders = context.search_path.iter().flat_map(std::env::split_paths);
    Path::new(program).is_absolute() && Path::new(program).is_file()
        || folders.map(|folder| folder.join(program)).any(|path| path.is_file() || path.with_extension("exe").is_file())
}

fn host_checks(context: &Context) -> Result<Vec<Check>> {
    const REINSTALL: &str = "run `pm-engine install`";
    let (config, root) = (context.claude_config()?, context.project_if_any().map(|project| project.root.as_path()));
    let (folder, version) = (plugin::folder_in(&config), env!("CARGO_PKG_VERSION"));
    let mut namesakes = plugin::enabled_namesakes(&config, root);
    let from_marketplace = namesakes.extract_if(.., |name| name == plugin::MARKETPLACE_NAME).count() > 0;
    let installed = plugin::inspect(&folder);
    let mut checks = vec![match &installed {
        Some(_) if from_marketplace => {
            fault("plugin", "it is installed twice, here and from the marketplace", "run `pm-engine uninstall`")
        }
        Some(Installed { version: theirs, .. }) if theirs != version => {
            fault("plugin", format!("it is version {theirs}, and this binary is {version}"), REINSTALL)
        }
        Some(Installed { hooks_intact: false, .. }) => fault(
            "plugin",
            "its hooks were edited or removed",
            format!("delete {}, then {REINSTALL}", folder.join(plugin::HOOKS).display()),
        ),
        Some(_) => fine("plugin", format!("version {version} in {}", folder.display())),
        None if from_marketplace => fine("plugin", "installed from the marketplace"),
        None => fault("plugin", format!("it is not in {}, so the guard is off", folder.display()), REINSTALL),
    }];
    if let Some(program) = installed.map(|installed| installed.binary).or(from_marketplace.then(|| "pm-engine".into()))
    {
        checks.push(match can_run(context, &program) {
            true => fine("binary", format!("the hooks run {program}")),
            false => fault(
                "binary",
                format!("the hooks run {program}, which is not there, so the guard is off"),
                format!("put it on the PATH, or {REINSTALL}"),
            ),
        });
    }
    checks.push(match namesakes.first() {
        Some(name) => fault(
            "clash",
            format!("the plugin {name} is enabled under the same name"),
            format!("run `claude plugin uninstall {name}`"),
        ),
        None => fine("clash", "no other plugin is named pm"),
    });
    let settings = plugin::settings(&config, root);
    let is_off = |settings: &serde_json::Value| {
        settings["disableAllHooks"] == true || settings["enabledPlugins"]["pm@skills-dir"] == false
    };
    if let Some((file, _)) = settings.iter().find(|(_, settings)| is_off(settings)) {
        checks.push(fault(
            "hooks",
            format!("{} turns the plugin or all hooks off", file.display()),
            "remove that setting",
        ));
    }
    Ok(checks)
}

fn project_checks(context: &Context, project: &Project) -> Result<Vec<Check>> {
    let mut checks = Vec::new();
    match project.store.load() {
        Ok(state) => {
            checks.push(fine("state", format!("readable, with {}", crate::text::count(state.epics().count(), "epic"))));
            checks.extend(
                Survey::new(project, &state)
                    .lost_pauses()
                    .iter()
                    .map(|pause| fault("pause", lost::describe(pause), lost::REMEDY)),
            );
        }
        Err(Refusal { message, remedy, .. }) => checks.push(fault("state", message, remedy)),
    }
    if let Some(git) = project.git()? {
        let program = git.merge_driver().and_then(|driver| shlex::split(&driver)?.into_iter().next());
        checks.push(match program.filter(|_| project.root.join(".conductor/.gitattributes").exists()) {
            Some(program) if can_run(context, &program) => fine("merge", "the merge driver is registered"),
            Some(program) => {
                fault("merge", format!("the merge driver runs {program}, which is not there"), "run `pm-engine init`")
            }
            None => fault("merge", "this clone has no merge driver for the state", "run `pm-engine init`"),
        });
        if git.head().is_some() && !git.has_reflog("HEAD") {
            checks.push(fault(
                "reflog",
                "git keeps no reflog here, so commits are not attributed by themselves",
                "run `git config core.logAllRefUpdates true`",
            ));
        }
    }
    if project.read_text("CLAUDE.md").ok().flatten().is_some_and(|text| text.contains("BEGIN pm-conductor rules")) {
        checks.push(fault(
            "rules",
            "CLAUDE.md still holds the PM plugin's rules",
            "delete the lines from `BEGIN pm-conductor rules` to `END pm-conductor rules`",
        ));
    }
    Ok(checks)
}

impl Report for Output {
    fn write(&self, page: &mut Page) {
        for check in &self.checks {
            let (tone, mark) = if check.ok { (Tone::Good, "ok") } else { (Tone::Bad, "FAIL") };
            page.cell(tone, mark, 4).cell(Tone::Strong, check.name, 6).line(&check.message);
            if let Some(remedy) = &check.remedy {
                page.cell(Tone::Plain, "", 12).wrap(Tone::Faint, remedy).end();
            }
        }
    }

    fn exit_status(&self) -> u8 {
        u8::from(!self.healthy)
    }
}
