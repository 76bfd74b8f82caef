//! Buffers of one vector an entry. A step needs a megabyte of them, and writes every value before
//! reading it, so each thread reuses its own instead of zeroing new ones.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use ip_prob::simd::Lanes;

/// The most vectors that a thread keeps for reuse: 16 MB.
const MOST_KEPT: usize = 1 << 18;

type Shelf = Arc<Mutex<Vec<Vec<Lanes>>>>;

thread_local! {
    static SHELF: Shelf = Shelf::default();
}

/// Vectors with leftover values, which go back to the thread that took them.
#[derive(Debug)]
pub(super) struct Scratch {
    vectors: Vec<Lanes>,
    home: Shelf,
}

impl Scratch {
    pub fn new(length: usize) -> Self {
        let home = SHELF.with(Arc::clone);
        let mut vectors = home.lock().ok().and_then(|mut shelf| shelf.pop()).unwrap_or_default();
        vectors.resize(length, Lanes::default());
        Self { vectors, home }
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if let Ok(mut shelf) = self.home.lock()
            && shelf.len() < 64
            && shelf.iter().chain([&self.vectors]).map(Vec::capacity).sum::<usize>() <= MOST_KEPT
        {
            shelf.push(std::mem::take(&mut self.vectors));
        }
    }
}

impl Deref for Scratch {
    type Target = [Lanes];

    fn deref(&self) -> &[Lanes] {
        &self.vectors
    }
}

impl DerefMut for Scratch {
    fn deref_mut(&mut self) -> &mut [Lanes] {
        &mut self.vectors
    }
}
