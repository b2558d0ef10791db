//! Work that is put off until its result is wanted.

use std::sync::{Arc, LazyLock};

pub type Lazy<T> = Arc<LazyLock<T, Box<dyn FnOnce() -> T + Send>>>;

pub fn lazy<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Lazy<T> {
    Arc::new(LazyLock::new(Box::new(|| apart(work))))
}

/// Does parallel work on threads of its own, for a caller that holds a lock. In the shared pool, the caller would take
/// up other jobs while it waits, and one of those may want the same lock.
pub fn apart<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let threads = rayon::current_num_threads();
    let in_own_pool = move || match rayon::ThreadPoolBuilder::new().num_threads(threads).build() {
        Ok(pool) => pool.install(work),
        Err(_) => work(),
    };
    std::thread::scope(|scope| scope.spawn(in_own_pool).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
