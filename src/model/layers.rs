//! Records that keep their predecessors nested under `superseded`.

use super::{Review, Verdict};

/// JSON parsers refuse deep nesting, so records past this depth go into the innermost one's `earlier` list.
const DEEPEST: usize = 32;

pub trait Layered: Sized {
    fn older(&self) -> (Option<&Self>, &[Self]);
    fn older_mut(&mut self) -> (&mut Option<Box<Self>>, &mut Vec<Self>);

    /// This record and all before it, newest first.
    fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |record| record.older().0)
            .flat_map(|record| std::iter::once(record).chain(record.older().1))
    }

    /// This record and all before it, newest first, each on its own.
    fn unstack(self) -> Vec<Self> {
        let mut records = Vec::new();
        let mut next = Some(self);
        while let Some(mut record) = next {
            let (nested, listed) = record.older_mut();
            next = nested.take().map(|older| *older);
            let listed = std::mem::take(listed);
            records.push(record);
            records.extend(listed);
        }
        records
    }

    /// The inverse of `unstack`.
    fn stack(mut records: Vec<Self>) -> Option<Self> {
        let overflow = records.split_off(records.len().min(DEEPEST));
        let mut innermost = records.pop()?;
        *innermost.older_mut().1 = overflow;
        Some(records.into_iter().rfold(innermost, |older, mut record| {
            *record.older_mut().0 = Some(Box::new(older));
            record
        }))
    }

    fn on_top_of(self, previous: Option<Self>) -> Self {
        let mut records = self.unstack();
        records.extend(previous.into_iter().flat_map(Self::unstack));
        Self::stack(records).expect("there is at least this record")
    }
}

macro_rules! layered {
    ($($record:ty),+) => {$(
        impl Layered for $record {
            fn older(&self) -> (Option<&Self>, &[Self]) {
                (self.superseded.as_deref(), &self.earlier)
            }

            fn older_mut(&mut self) -> (&mut Option<Box<Self>>, &mut Vec<Self>) {
                (&mut self.superseded, &mut self.earlier)
            }
        }
    )+};
}

layered!(Verdict, Review);
