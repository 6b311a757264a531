use pm_engine::model::{Epic, EpicId, LinkType, Ruling, State, Status, Story, Time, Verdict};
use pm_engine::rules::{detour, merge::merge, pointer, reconcile};
use proptest::prelude::*;

/// A kind of change, and the two epics that it is about.
type Step = (u8, u8, u8);

/// Plays the steps that the rules allow. `side` keeps each side's names and times apart.
fn played(start: &State, steps: &[Step], side: i64) -> State {
    let mut state = State::parse(start.print()).unwrap();
    for (number, (kind, one, other)) in (0..).zip(steps) {
        let now = Time::from(chrono::DateTime::from_timestamp(side.min(1) * 10_000 + number * 10 + side, 0).unwrap());
        let [id, other] = [one, other].map(|number| EpicId::from(format!("e{number}").as_str()));
        let (name, mut next) = (format!("{side}-{number}"), state.clone());
        let mut step = || -> anyhow::Result<()> {
            for id in
                [&id, &other].into_iter().filter(|id| next.get(id).is_none()).collect::<std::collections::BTreeSet<_>>()
            {
                next.add(Epic::new(id.clone(), &now));
            }
            match kind {
                0 => next.epic_mut(&id)?.stories.push(Story { title: name.clone(), ..Story::default() }),
                1 => next.epic_mut(&id)?.attributed_commits.push(name.as_str().into()),
                2 => next.epic_mut(&id)?.link_entry(LinkType::RelatesTo, &other).reason = Some(name.clone()),
                3 => pointer::activate(&mut next, &id, &now)?,
                4 | 5 => {
                    let paused = detour::epic_to_pause(&next, None).unwrap_or(id.clone());
                    pointer::activate(&mut next, &paused, &now)?;
                    detour::push(
                        &mut next,
                        detour::Push {
                            paused,
                            detour: other.clone(),
                            reason: name.clone(),
                            reconcile: true,
                            head: None,
                        },
                        &now,
                    )?;
                }
                6 | 7 => {
                    let frame = detour::top_frame(&next, None)?;
                    detour::end(&mut next, &frame, detour::Ending::Popped, None, &now)?;
                }
                _ => {
                    let owed = reconcile::all_owed(&next).pop().ok_or(anyhow::anyhow!("nothing is owed"))?;
                    let verdict = Verdict {
                        verdict: Ruling::Valid,
                        amendments: vec![name.clone()],
                        reconciled_at: now.clone(),
                        ..Verdict::default()
                    };
                    reconcile::record(&mut next, &owed.epic, &owed.detours[0], verdict)?;
                }
            }
            Ok(())
        };
        if step().is_ok() {
            next.stamp_changes(&now);
            state = State::parse(next.print()).unwrap();
        }
    }
    state
}

/// Everything that these steps can add, none of which they can take away.
fn facts(state: &State) -> Vec<String> {
    let of_epic = |epic: &Epic| {
        let links = epic.links.iter().flat_map(|link| {
            let history = link
                .verdicts()
                .map(|verdict| format!("{:?}", verdict.amendments))
                .chain(link.pauses.iter().map(|pause| pause.reason.clone()));
            history.chain([format!("{} {}", link.kind, link.epic)])
        });
        let own = epic
            .stories
            .iter()
            .map(|story| story.title.clone())
            .chain(epic.attributed_commits.iter().map(ToString::to_string));
        own.chain(links).chain([String::new()]).map(|fact| format!("{} {fact}", epic.id)).collect::<Vec<_>>()
    };
    state.epics().flat_map(of_epic).collect()
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    prop::collection::vec((0..10_u8, 0..4_u8, 0..4_u8), 0..8)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: prop::test_runner::RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn nothing_added_on_either_side_is_lost(shared in steps(), our_steps in steps(), their_steps in steps(), has_base: bool) {
        let base = played(&State::empty(), &shared, 0);
        let (ours, theirs) = (played(&base, &our_steps, 1), played(&base, &their_steps, 2));
        let merged = State::parse(merge(has_base.then(|| base.clone()), &ours, &theirs, None).unwrap().text).unwrap();
        let kept = facts(&merged);
        for side in [&ours, &theirs] {
            prop_assert_eq!(facts(side).into_iter().find(|fact| !kept.contains(fact)), None);
            let owed = reconcile::all_owed(side).into_iter().flat_map(|owed| owed.detours.into_iter().map(move |detour| (owed.epic.clone(), detour)));
            for (id, detour) in owed.chain(side.stack().iter().map(|frame| (frame.paused_epic.clone(), frame.spawned_detour.clone()))) {
                let armed = |state: &State| state.get(&id).and_then(|epic| epic.link(&LinkType::MayInvalidate, &detour)).cloned();
                let is_answered = armed(&merged).unwrap().answer().is_some_and(|verdict| armed(side).unwrap().armed_at.unwrap().is_before(&verdict.reconciled_at));
                prop_assert!(is_answered || merged.frame_for(&id, &detour).is_some() || reconcile::owes_against(&merged, merged.get(&id).unwrap(), &detour));
            }
        }
        let active: Vec<_> = merged.epics().filter(|epic| epic.status == Status::Active).map(|epic| epic.id.clone()).collect();
        prop_assert_eq!(active, Vec::from_iter(merged.header.active.clone()));
    }

    #[test]
    fn merging_a_state_with_itself_changes_nothing(shared in steps(), own in steps()) {
        let base = played(&State::empty(), &shared, 0);
        let state = played(&base, &own, 1);
        for base in [None, Some(&base), Some(&state)] {
            prop_assert_eq!(&merge(base.cloned(), &state, &state, None).unwrap().text, state.source());
        }
    }
}
