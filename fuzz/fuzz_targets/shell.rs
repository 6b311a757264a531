#![no_main]

use pm_engine::rules::guard;
use pm_engine::shell::{self, Effect, Surroundings};

libfuzzer_sys::fuzz_target!(|line: &str| {
    let surroundings = Surroundings { cwd: "/project".into(), home: Some("/home".into()), exists: |_| false };
    for effect in shell::effects(line, &surroundings) {
        guard::rewrites_state(&effect, "/project", Clone::clone);
        guard::archived_by(&effect, "/project", &["change".into()], Clone::clone);
        if let Effect::Write { target, .. } = effect {
            target.resolved(std::path::Path::to_owned).may_touch("/project");
        }
    }
});
