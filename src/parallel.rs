//! Spreading many small jobs over the machine's cores.

/// Below this many items, starting a thread costs more than it saves.
const SMALLEST_SHARE: usize = 200;

/// `work` applied to consecutive parts of `items`, with the results in order.
pub fn map_chunks<T: Sync, R: Send>(items: &[T], work: impl Fn(&[T]) -> R + Sync) -> Vec<R> {
    if items.len() < 2 * SMALLEST_SHARE {
        return vec![work(items)];
    }
    let work = &work;
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let (own, others) = items.split_at(items.len().div_ceil(cores).max(SMALLEST_SHARE));
    std::thread::scope(|scope| {
        let spawn = |part| std::thread::Builder::new().spawn_scoped(scope, move || work(part)).map_err(|_| part);
        let threads: Vec<_> = others.chunks(own.len()).map(spawn).collect();
        let join = |thread: std::thread::ScopedJoinHandle<R>| {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        };
        [work(own)].into_iter().chain(threads.into_iter().map(|thread| thread.map_or_else(work, join))).collect()
    })
}
