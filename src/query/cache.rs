//! Remembers the last few results of one stage.

use std::sync::Arc;

use crate::error::Result;

pub struct Cache<K, V> {
    /// The most recently used is last.
    entries: Vec<(K, Arc<V>)>,
    capacity: usize,
}

impl<K: PartialEq, V> Cache<K, V> {
    pub fn new(capacity: usize) -> Self {
        Self { entries: Vec::new(), capacity }
    }

    pub fn known(&self, key: &K) -> Option<Arc<V>> {
        self.entries.iter().find(|(known, _)| known == key).map(|(_, value)| value.clone())
    }

    /// For work that cannot fail.
    pub fn get_or(&mut self, key: K, compute: impl FnOnce() -> V) -> Arc<V> {
        let Ok(value) = self.try_get(key, || Ok::<_, std::convert::Infallible>(compute()));
        value
    }

    pub fn get(&mut self, key: K, compute: impl FnOnce() -> Result<V>) -> Result<Arc<V>> {
        self.try_get(key, compute)
    }

    fn try_get<E>(&mut self, key: K, compute: impl FnOnce() -> Result<V, E>) -> Result<Arc<V>, E> {
        let value = match self.entries.iter().position(|(known, _)| *known == key) {
            Some(position) => self.entries.remove(position).1,
            None => Arc::new(compute()?),
        };
        if self.entries.len() == self.capacity {
            self.entries.remove(0);
        }
        self.entries.push((key, value.clone()));
        Ok(value)
    }
}
