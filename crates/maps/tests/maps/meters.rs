//! Counts the bytes that mapping reads and allocates.
#![allow(unsafe_code, reason = "an allocator is the only place from which to count memory")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering};

use scathe_damage::Source;

/// Counts what is read, and fails past an allowance. That turns an endless walk or a huge read into an error.
pub struct Metered<'a> {
    bytes: &'a [u8],
    allowance: u64,
    pub read: AtomicU64,
}

impl<'a> Metered<'a> {
    pub fn new(bytes: &'a [u8], allowance: u64) -> Self {
        Self { bytes, allowance, read: AtomicU64::new(0) }
    }
}

impl Source for Metered<'_> {
    fn len(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if self.read.fetch_add(buffer.len() as u64, Ordering::Relaxed) + buffer.len() as u64 > self.allowance
        {
            return Err(io::Error::other("read too much"));
        }
        buffer.copy_from_slice(&self.bytes[offset as usize..][..buffer.len()]);
        Ok(())
    }
}

thread_local! {
    /// What this thread holds now, and the most that it has held.
    static HELD: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

/// Runs `work`, and returns with its result the most memory that it held at once.
pub fn peak_memory<T>(work: impl FnOnce() -> T) -> (T, usize) {
    HELD.set((0, 0));
    (work(), HELD.get().1 as usize)
}

fn count(change: isize) {
    let (now, peak) = HELD.get();
    HELD.set((now + change, peak.max(now + change)));
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: both calls go to the system's allocator unchanged, and counting neither allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        // SAFETY: the caller keeps `alloc`'s contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        // SAFETY: the pointer came from `System.alloc` above, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[test]
fn memory_that_was_freed_again_still_counts() {
    assert_eq!(peak_memory(|| drop(std::hint::black_box(vec![1_u8; 5000]))).1, 5000);
}
